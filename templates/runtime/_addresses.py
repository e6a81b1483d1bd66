"""Find the address in what is no memory of its own: an integer, a ctypes pointer or a stream."""

from __future__ import annotations

import ctypes
from typing import Any

from ._buffers import RECORDS
from ._frameworks import is_device_pointer
from ._numbers import uint64, wrong_type

_ADDRESS_SIZE = ctypes.sizeof(ctypes.c_void_p)
STREAM_RECORD = "struct_CUstream_st"


def raw_address(value: Any, name: str) -> int | None:
    """The address, if the value is None or one integer. Arrays have `__index__` too."""
    if value is None:
        return 0
    kind = type(value)
    if not hasattr(kind, "__index__") or hasattr(kind, "__len__") or kind is bool:
        return None
    if hasattr(kind, "__dlpack__"):
        return None
    if getattr(value, "itemsize", _ADDRESS_SIZE) < _ADDRESS_SIZE and value != 0:
        return None  # A NumPy integer that is too narrow for an address is data.
    return uint64(value, name)


def is_number_for_address(value: Any, name: str) -> bool:
    """Whether memory is given as an integer of any kind, which says nothing of its length."""
    if isinstance(value, int) or is_device_pointer(value):
        return True
    return value is not None and raw_address(value, name) is not None


def is_handle(value: object) -> bool:
    """Of this package, or of another generated one, which has a class of its own."""
    return isinstance(value, int) and hasattr(type(value), "_pointee_")


def record_name(record: Any) -> str:
    """A C record has the same name in every package. Empty for no record."""
    return getattr(record, "__name__", "")


def stream_address(value: Any, name: str) -> int | None:
    stream = getattr(value, "__cuda_stream__", None)
    if stream is None:
        return None
    return uint64((stream() if callable(stream) else stream)[1], name)


def refusal(name: str, wanted: str, value: object) -> TypeError:
    advice = ""
    if hasattr(value, "__cuda_stream__"):
        advice = (
            "C doesn't take a CUDA stream here. "
            "Have the library make its own object from the stream, and pass that."
        )
    return wrong_type(name, wanted, value, advice)


def pointer_address(value: Any, pointee: Any) -> int | None:
    """The address in a ctypes pointer, unless that says that it points to something else."""
    if isinstance(value, ctypes._Pointer):
        if pointee and not _may_be(value._type_, pointee):
            return None
    elif not isinstance(value, ctypes.c_void_p):
        return None
    return ctypes.c_size_t.from_buffer(value).value


def _may_be(target: Any, record: Any) -> bool:
    if not issubclass(target, RECORDS):
        # A pointer to bytes is as untyped as `void *`.
        return ctypes.sizeof(target) == 1
    # A record from another binding may be the same C type.
    return issubclass(target, record) or not _is_ours(target)


def _is_ours(kind: type) -> bool:
    return kind.__module__.rpartition(".")[0] == __package__
