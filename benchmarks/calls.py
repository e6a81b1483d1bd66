"""The cost of one call of libmathdx's `mathdxGetVersion`, through each layer and through hand-written wrappers."""

import json
import os
import shutil
import sys
from pathlib import Path

from common import ROOT, run

BY_HAND = """
cdef extern from "libmathdx.h" nogil:
    int mathdxGetVersion(int *version)

def get_version():
    cdef int version, status
    with nogil:
        status = mathdxGetVersion(&version)
    if status:
        raise RuntimeError(status)
    return version
"""
BUILD = """
import sys
from cffi import FFI
from Cython.Build import cythonize
from setuptools import Extension, setup
settings = {"include_dirs": [sys.argv[1] + "/include"], "extra_objects": [sys.argv[1] + "/lib/libmathdx.so.0"]}
ffi = FFI()
ffi.cdef("int mathdxGetVersion(int *);")
ffi.set_source("by_cffi", '#include "libmathdx.h"', **settings)
ffi.compile()
extension = Extension("by_hand", ["by_hand.pyx"], **settings)
setup(script_args=["build_ext", "--inplace"], ext_modules=cythonize([extension]))
"""
TIME = """
import ctypes, json, time, timeit
from ctypes import byref, c_int
import mathdx_bindings
from mathdx_bindings import c
from mathdx_bindings._api import get_version as on_ctypes
from mathdx_bindings.native import get_version as on_native
mathdx_bindings.load()
from by_cffi import ffi, lib as cffi_lib
from by_hand import get_version as in_cython

lib, cell = ctypes.CDLL("libmathdx.so.0"), c_int()
lib.mathdxGetVersion.argtypes = [ctypes.POINTER(c_int)]

def with_byref():
    version = c_int()
    if lib.mathdxGetVersion(byref(version)):
        raise RuntimeError
    return version.value

def with_cffi():
    version = ffi.new("int *")
    if cffi_lib.mathdxGetVersion(version):
        raise RuntimeError
    return version[0]

assert on_ctypes() == on_native() == in_cython() == with_byref() == with_cffi() > 0
statements = {
    "c": "c.mathdxGetVersion(cell)", "plain": "lib.mathdxGetVersion(cell)", "ctypes": "on_ctypes()",
    "byref": "with_byref()", "native": "on_native()", "cython": "in_cython()", "cffi": "with_cffi()",
}
timers = {name: timeit.Timer(text, timer=time.process_time, globals=globals()) for name, text in statements.items()}
rounds = [{name: timer.timeit(50_000) / 50_000 * 1e9 for name, timer in timers.items()} for _ in range(60)]
print(json.dumps({name: min(each[name] for each in rounds) for name in timers}))
"""


def call_times(scratch: Path, wheels: list[Path]) -> dict[str, float]:
    """Nanoseconds a call. `wheels` are the unpacked libmathdx and NVRTC."""
    project = shutil.copytree(ROOT / "generated" / "mathdx", scratch / "calls")
    (hand := project / "hand").mkdir()
    (hand / "by_hand.pyx").write_text(BY_HAND)
    env = {"MATHDX_BINDINGS_BACKEND": "native", "PYTHONPATH": os.pathsep.join(map(str, (*wheels, hand)))}
    run(sys.executable, "setup.py", "build_ext", "--inplace", cwd=project, env=env).check_returncode()
    run(sys.executable, "-c", BUILD, wheels[0] / "nvidia/cu13", cwd=hand).check_returncode()
    done = run(sys.executable, "-c", TIME, cwd=project, env=env)
    assert done.returncode == 0, done.stderr
    times: dict[str, float] = json.loads(done.stdout)
    return times
