"""Call every function against a library that writes down what it was given. tests/echo.py builds those."""

import ctypes
import importlib
import itertools
import json
import os
from pathlib import Path

import pytest

FOLDER = os.environ.get("ECHO_LIBRARIES")
pytestmark = pytest.mark.skipif(not FOLDER, reason="ECHO_LIBRARIES is not set")


@pytest.fixture(scope="module", params=["flagcx", "nvshmem", "mathdx"])
def echo(request):
    package = importlib.import_module(f"{request.param}_bindings")
    package.load(Path(FOLDER, f"lib{request.param}.so"))
    library = ctypes.CDLL(str(Path(FOLDER, f"lib{request.param}.so")))
    library.echo_take.restype = ctypes.c_char_p
    return package, library, json.loads(Path(FOLDER, f"{request.param}.json").read_text())


def sample(package, kind, number):
    """A value that uses the whole of its type, and how the library prints it."""
    if kind["form"] == "int":
        bits = 8 * kind["size"]
        value = (1 << bits - 1) - 1 - number
        value = -value if kind["signed"] else value + (1 << bits - 1)
        return value, str(value)
    if kind["form"] == "float":
        return number + 0.25, f"{number + 0.25:g}"
    if kind["form"] == "record":
        data = bytes(range(number + 1, number + 1 + kind["size"]))
        return getattr(package.c, kind["name"]).from_buffer_copy(data), data.hex()
    return 2**47 + 4096 * number, str(2**47 + 4096 * number)


def plain(value):
    if isinstance(value, ctypes.Structure):
        return bytes(value).hex()
    return ctypes.cast(value, ctypes.c_void_p).value if isinstance(value, ctypes._Pointer) else value


def test_through_the_c_layer(echo):
    package, library, functions = echo
    library.echo_set_writing(0)
    for function in functions:
        declared, arguments, printed = getattr(package.c, function["c_name"]), [], [function["c_name"]]
        for number, (kind, ctype) in enumerate(zip(function["parameters"], declared.argtypes, strict=True)):
            value, text = sample(package, kind, number)
            if kind["form"] == "pointer":
                value = ctypes.cast(value, ctype)
            arguments.append(value % 256 if kind.get("is_char") else value)
            printed.append(text)
        result = declared(*arguments)
        assert library.echo_take().decode().split() == printed
        if function["result"].get("is_char"):
            result = int.from_bytes(result, "little", signed=True)
        assert plain(result.decode() if isinstance(result, bytes) else result) == function["returns"], function[
            "c_name"
        ]


def test_through_the_python_layer(echo):
    package, library, functions = echo
    library.echo_set_writing(1)
    for function in functions:
        arguments, printed = [], [function["c_name"]]
        for number, kind in enumerate(function["parameters"]):
            value, text = ("some", None) if kind["role"] == "string" else sample(package, kind, number)
            if kind["is_count"]:
                value, text = 3 + number, str(3 + number)
            if kind["role"] not in ("out", "text"):
                arguments.append(value)
            printed.append(None if kind["role"] in ("out", "text") else text)
        result = getattr(package, function["name"])(*arguments)
        received = library.echo_take().decode().split()
        assert [got if wanted else None for got, wanted in itertools.zip_longest(received, printed)] == printed
        results = result if isinstance(result, tuple) else () if result is None else (result,)
        assert list(map(plain, results)) == function["gives"], function["c_name"]
