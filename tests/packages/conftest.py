"""Tests of the installed packages. They need no bindlock, and take libraries and back ends from the environment."""

import os

import pytest


def pytest_report_header():
    return [f"{name}={value}" for name, value in sorted(os.environ.items()) if "_BINDINGS_" in name]


@pytest.fixture(scope="session")
def gpu():
    import ctypes

    count = ctypes.c_int()
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        pytest.skip("needs an NVIDIA driver")
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)) or not count.value:
        pytest.skip("needs a GPU")
    context = ctypes.c_void_p()
    assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxSetCurrent(context) == 0
    return driver
