"""Check Python arguments and turn them into C values. Both back ends use these."""

from __future__ import annotations

import ctypes
from _ctypes import CFuncPtr
from collections.abc import Callable, Sequence
from ctypes import c_char, c_char_p, c_size_t, c_void_p, sizeof
from math import prod
from operator import index
from os import PathLike
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from ._objects import Handle, require_open

if TYPE_CHECKING:
    from typing_extensions import Buffer
else:
    Buffer = memoryview


class CudaArray(Protocol):
    @property
    def __cuda_array_interface__(self) -> Any: ...


class CudaStream(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...


class HostArray(Protocol):
    """NumPy's stubs declare the buffer protocol only from Python 3.12 on."""

    @property
    def __array_interface__(self) -> Any: ...


Text = str | bytes | PathLike[str] | None
Pointer = int | Buffer | HostArray | CudaArray | CudaStream | None
_T = TypeVar("_T")
Items = Pointer | Sequence[_T]


class Pinned(int):
    """An address, holding on to whatever keeps it valid."""

    owner: object


def pin(address: int, owner: object) -> Pinned:
    pinned = Pinned(address)
    pinned.owner = owner
    return pinned


def integer(bits: int, signed: bool | None) -> Callable[[Any, str], int]:
    """A range check. With `signed` None, either reading of the top bit will do."""
    low = 0 if signed is False else -(1 << bits - 1)
    high = (1 << bits - 1 if signed else 1 << bits) - 1

    def check(value: Any, name: str) -> int:
        if type(value) is not int:
            try:
                value = index(value)
            except TypeError:
                raise _wrong(name, "an integer", value) from None
        if low <= value <= high:
            return value  # type: ignore[no-any-return]
        raise OverflowError(f"{name} must be from {low} to {high}, not {value}")

    return check


int8, int16, int32, int64 = (integer(bits, True) for bits in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = (integer(bits, False) for bits in (8, 16, 32, 64))
flags8, flags16, flags32, flags64 = (integer(bits, None) for bits in (8, 16, 32, 64))
long = integer(8 * sizeof(ctypes.c_long), True)
ulong = integer(8 * sizeof(ctypes.c_long), False)


def _wrong(name: str, wanted: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {wanted}, not {type(value).__name__}")


def real(value: Any, name: str) -> float:
    if not (hasattr(value, "__float__") or hasattr(value, "__index__")):
        raise _wrong(name, "a number", value)
    return float(value)


def text(value: Any, name: str) -> Any:
    """A C string, as `bytes` or None."""
    if isinstance(value, str):
        value = value.encode(errors="surrogateescape")
    elif hasattr(value, "__fspath__"):
        return text(value.__fspath__(), name)
    elif value is None:
        return None
    elif not isinstance(value, (bytes, bytearray)):
        raise _wrong(name, "a string", value)
    if 0 in value:
        raise ValueError(f"{name} holds a NUL character")
    return bytes(value)


def string(value: Any) -> str:
    """The `str` for `bytes` or an address that C says is never null."""
    found = optional_string(value)
    if found is None:
        raise ValueError("the library returned a null string")
    return found


def optional_string(value: Any) -> str | None:
    if not isinstance(value, bytes):
        if not value:
            return None
        value = ctypes.string_at(value)
    return str(value, "utf-8", "surrogateescape")


def text_in(buffer: Any) -> str:
    """What a buffer holds, up to its first NUL."""
    return string(bytes(buffer).partition(b"\0")[0])


def array(item: Any, count: int) -> Any:
    return (item * count)()


def chunks(sizes: list[int]) -> list[bytearray]:
    return [bytearray(size) for size in sizes]


def as_bytes(buffer: Any) -> Any:
    return list(map(bytes, buffer)) if isinstance(buffer, list) else bytes(buffer)


def as_list(buffer: Any, kind: Any = None) -> list[Any]:
    return [kind(item) if kind else 0 if item is None else item for item in buffer]


def handle(value: Any, name: str, kind: type, check: Any = None) -> Any:
    """A handle's plain value. `check` converts an integer handle; others are pointers."""
    if isinstance(value, Handle):
        if not isinstance(value, kind):
            raise _wrong(name, kind.__name__, value)
        require_open(value)
        return int(value)
    return check(value, name) if check else readable(value, name)


def record(value: Any, name: str, kind: type) -> Any:
    if not isinstance(value, kind):
        raise _wrong(name, kind.__name__, value)
    return value


def writable(value: Any, name: str, item: Any = None, count: int = 0) -> Any:
    """The address of at least `count` items of a ctypes type, which C may write to."""
    if type(value) is int and 0 < value < 1 << 64:
        return value
    return _address(value, name, item, count, True)


def readable(value: Any, name: str, item: Any = None, count: int = 0) -> Any:
    if type(value) is int and 0 < value < 1 << 64:
        return value
    return _address(value, name, item, count, False)


def _address(value: Any, name: str, item: Any, count: int, write: bool) -> int:
    kind = type(value)
    if value is None:
        _require_length(name, 0, count)
        return 0
    if isinstance(value, Handle):
        require_open(value)
    if hasattr(kind, "__index__") and not hasattr(kind, "__len__"):
        return uint64(value, name)
    if isinstance(value, _POINTERS) and kind is not item:
        return pin(c_size_t.from_buffer(value).value, value)
    if kind is _BYREF:
        return pin(ctypes.cast(value, c_void_p).value or 0, value)
    if (interface := getattr(value, "__cuda_array_interface__", None)) is not None:
        return pin(_device_address(interface, name, item, count, write), value)
    if (stream := getattr(value, "__cuda_stream__", None)) is not None:
        return uint64((stream() if callable(stream) else stream)[1], name)
    if isinstance(value, str) and item is c_char and not write:
        value = text(value, name)
    try:
        view = memoryview(value)
    except TypeError:
        if item is None or isinstance(value, str) or not isinstance(value, Sequence):
            raise _wrong(name, "an address or a buffer", value) from None
        if write:
            raise _wrong(name, "a writable buffer", value) from None
        _require_length(name, len(value), count)
        return _from_sequence(value, name, item)
    # A record's callbacks are held as they are now, whatever is assigned later.
    callbacks = list(getattr(value, "_callbacks_", {}).values())
    return pin(_buffer_address(view, name, item, count, write), (view, callbacks))


_POINTERS = (ctypes._Pointer, CFuncPtr, c_void_p, c_char_p)
_RECORDS = (ctypes.Structure, ctypes.Union)
_BYREF = type(ctypes.byref(c_char()))


def _require_length(name: str, length: int, count: int) -> None:
    if not 0 <= count <= length:
        raise ValueError(f"{name} has room for {length} items, but {count} are needed")


def _require_items(name: str, item: Any, count: int, each: int, total: int) -> None:
    size = sizeof(item) if item else 1
    if item and each != size and not (each == 1 and issubclass(item, _RECORDS)):
        raise TypeError(f"{name} must have items of {size} bytes, not {each}")
    _require_length(name, total // size if size else count, count)


def _device_address(array: Any, name: str, item: Any, count: int, write: bool) -> int:
    address, read_only = array["data"]
    if write and read_only:
        raise TypeError(f"{name} is read-only")
    if "shape" in array and "typestr" in array:
        shape, step = array["shape"], int(array["typestr"][2:])
        _require_items(name, item, count, step, step * prod(shape))
        for stride, length in sorted(
            zip(array.get("strides") or (), shape, strict=False)
        ):
            if length > 1 and stride != step and 0 not in shape:
                raise ValueError(f"{name} is not contiguous")
            step *= length
    return uint64(address, name)


def _buffer_address(
    view: memoryview, name: str, item: Any, count: int, write: bool
) -> int:
    if write and view.readonly:
        raise TypeError(f"{name} is read-only")
    if not view.contiguous:
        raise ValueError(f"{name} is not contiguous")
    if item and issubclass(item, _RECORDS):
        if isinstance(view.obj, _RECORDS) and not isinstance(view.obj, item):
            raise _wrong(name, item.__name__, view.obj)
        count = count or min(view.nbytes, 1)
    elif code := getattr(item, "_type_", None):
        is_float = view.format[-1] in "efdg"
        if view.format[0] in "O>!" or is_float != (code in "fdg"):
            raise TypeError(f"{name} has items of the wrong kind: {view.format!r}")
    _require_items(name, item, count, view.itemsize, view.nbytes)
    if view.c_contiguous and view.nbytes and not view.readonly:
        return ctypes.addressof(c_char.from_buffer(view))
    # ctypes has no way to a read-only buffer's address. It is a Py_buffer's first word.
    words = (c_size_t * 16)()
    _get_buffer(view, words, 0x98)  # PyBUF_ANY_CONTIGUOUS
    address: int = words[0]
    _release_buffer(words)
    return address


_get_buffer = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, c_void_p, ctypes.c_int)(
    ("PyObject_GetBuffer", ctypes.pythonapi)
)
_release_buffer = ctypes.PYFUNCTYPE(None, c_void_p)(
    ("PyBuffer_Release", ctypes.pythonapi)
)


def _from_sequence(values: Sequence[Any], name: str, item: Any) -> int:
    for value in values:
        if isinstance(value, Handle):
            require_open(value)
    if issubclass(item, _RECORDS):
        items = [record(value, name, item) for value in values]
    elif item is c_void_p:
        items = [writable(value, name) for value in values]
    elif item is c_char_p:
        is_text = [isinstance(value, (str, bytes)) for value in values]
        pairs = zip(is_text, values, strict=True)
        items = [(text if string else readable)(v, name) for string, v in pairs]
    elif item._type_ in "fdg":
        items = [real(value, name) for value in values]
    else:
        item = ctypes.c_byte if item is c_char else item
        check = integer(8 * sizeof(item), item(-1).value < 0)
        items = [check(value, name) for value in values]
    array = (item * len(items))(*items)
    return pin(ctypes.addressof(array), (array, items))


def items(address: int | None, item: Any, count: int) -> Any:
    """A copy of a C array: `bytes` for characters or untyped memory, else a list."""
    if item in (None, c_char):
        return ctypes.string_at(address, count) if address and count > 0 else b""
    if not address or count <= 0:
        return []
    array = (item * count).from_buffer_copy((item * count).from_address(address))
    if item is c_char_p:
        return [optional_string(value) for value in array]
    return [value or 0 for value in array] if item is c_void_p else list(array)
