"""Published bindings against the keys in cases/real, and the packages against NVIDIA's own."""

import ast
import enum
import inspect
import json
import re
import subprocess
from pathlib import Path

import pytest

from support import CASES, MATHDX, NVMATH, ROOT, bindlock, cuda_includes, edit, import_from, require, wheel, write

WRAPPER, HEADER = "plugin/interservice/flagcx_wrapper.py", "flagcx/include/flagcx.h"


def assert_matches_key(name, *arguments):
    key = json.loads((CASES / "real" / f"{name}.json").read_text())
    result = bindlock("audit", *arguments, "--format", "json")
    assert {symbol for _, symbol in result.errors()} - set(key["either"]) == set(key["errors"])
    checked, unchecked = result.json["checked"], {each["symbol"] for each in result.json["unchecked"]}
    assert checked >= 0.95 * max(key["declared"], checked + len(unchecked))


def flagcx_at(checkout, revision, folder):
    for name in (WRAPPER, HEADER):
        write(folder / name, subprocess.check_output(["git", "-C", checkout, "show", f"{revision}:{name}"], text=True))
    return folder / WRAPPER, "--header", folder / HEADER


@pytest.mark.parametrize("revision", ["0beba7aa", "0c721293", "494deb14", "7d5ee372"])
def test_flagcx(flagcx_checkout, tmp_path, revision):
    assert_matches_key(f"flagcx-{revision}", *flagcx_at(flagcx_checkout, revision, tmp_path))


def test_the_reviews_suggestion_breaks_exactly_two_slots(flagcx_checkout, tmp_path):
    arguments = flagcx_at(flagcx_checkout, "7d5ee372", tmp_path)
    assert bindlock("audit", *arguments).status == 0
    edit(arguments[0], '"ipcMemHandleGet", IPC_MEM_HANDLE_GET', '"ipcMemHandleGet", IPC_MEM_HANDLE_OPEN')
    edit(arguments[0], '"ipcMemHandleOpen", IPC_MEM_HANDLE_OPEN', '"ipcMemHandleOpen", IPC_MEM_HANDLE_GET')
    found = bindlock("audit", *arguments, "--format", "json").findings()
    assert [(f["rule"], f["member"]) for f in found] == [
        ("pointer-depth", "ipcMemHandleGet"),
        ("pointer-depth", "ipcMemHandleOpen"),
    ]


def test_the_example_leaves_the_three_live_bugs(flagcx_checkout, tmp_path):
    flagcx_at(flagcx_checkout, "0c721293", tmp_path)
    spec = ROOT / "examples" / "flagcx-audit" / "flagcx.toml"
    result = bindlock("audit", "--spec", spec, "--source", f"flagcx={tmp_path}", "--format", "json")
    assert {symbol for _, symbol in result.errors()} == {"flagcxPutSignal", "flagcxSignal", "flagcxWaitSignal"}


def test_otf2():
    binding = Path("/usr/lib/python3/dist-packages/_otf2")
    require(binding.is_dir(), "Debian's python3-otf2 and libopen-trace-format2-dev")
    headers = [f"--header=/usr/include/otf2/{name}.h" for name in ("otf2", "OTF2_EventSizeEstimator")]
    assert_matches_key("otf2-python-3.0.2", binding, *headers)


def test_nvmaths_mathdx():
    headers = [f"--header={path}" for path in (wheel(MATHDX) / "nvidia/cu13/include").glob("*.h")]
    assert_matches_key("nvmath-1.0.0-cymathdx-vs-0.3.2.6", wheel(NVMATH) / "nvmath/bindings/cymathdx.pxd", *headers)


def test_nvmaths_nvshmem():
    include = wheel(("nvidia-nvshmem-cu12", "3.1.7")) / "nvidia/nvshmem/include"
    flags = [f"--header={include}/host/{name}_api.h" for name in ("nvshmem", "nvshmemx")]
    flags += [f"-I{folder}" for folder in (include, *cuda_includes())] + [f"--include={ROOT}/specs/nvshmem-prelude.h"]
    assert_matches_key("nvmath-1.0.0-cynvshmem-vs-3.1.7", wheel(NVMATH) / "nvmath/bindings/cynvshmem.pxd", *flags)


def result_kind(annotation):
    return {"None": "none", "str": "str"}.get(annotation, "tuple" if annotation.startswith("tuple") else "number")


@pytest.mark.parametrize(
    ("name", "count", "exception"), [("mathdx", 105, "LibMathDxError"), ("nvshmem", 16, "NvshmemError")]
)
def test_the_python_layer_matches_nvmath(name, count, exception):
    import typing

    package, theirs = import_from(ROOT / "generated" / name, f"{name}_bindings"), wheel(NVMATH) / "nvmath/bindings"
    functions = re.findall(r"^cpdef (.*?) ?(\w+)\((.*)\)", (theirs / f"{name}.pxd").read_text(), re.MULTILINE)
    assert len(functions) == count
    for result, function, parameters in functions:
        ours = inspect.signature((typing.get_overloads(getattr(package, function)) or [getattr(package, function)])[-1])
        assert list(ours.parameters) == [each.split()[-1] for each in parameters.split(",") if each], function
        assert result_kind(ours.return_annotation) == result_kind("None" if result in ("", "void") else result), (
            function
        )
    for node in ast.parse((theirs / f"{name}.pyi").read_text()).body:
        if isinstance(node, ast.AnnAssign) and node.target.id.isupper():
            assert isinstance(getattr(package, node.target.id), int)
        elif isinstance(node, ast.ClassDef) and "IntEnum" in ast.unparse(node.bases):
            members = {
                each.target.id for each in node.body if isinstance(each, ast.AnnAssign) and each.target.id[0] != "_"
            }
            assert issubclass(getattr(package, node.name), enum.Enum)
            assert set(getattr(package, node.name).__members__) == members, node.name
    assert issubclass(getattr(package, exception), Exception)
