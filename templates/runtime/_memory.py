"""Check a pointer argument, and find the address to give C.

The result of each check is an `int`. Hold it for as long as C uses the address.
"""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from ._addresses import (
    STREAM_RECORD,
    is_handle,
    pointer_address,
    raw_address,
    record_name,
    refusal,
    stream_address,
)
from ._buffers import CTYPES_DATA, Memory, as_cast, behind, describe, is_on_host
from ._frameworks import is_device_pointer, loaded
from ._handle_arguments import require_suited
from ._handles import Handle, Pinned, pin, require_open
from ._numbers import uint64, wrong_type
from ._owned import allocate, target_at, usable

if TYPE_CHECKING:
    from _ctypes import _CArgObject as ByRef

    from typing_extensions import Buffer, Self
else:
    ByRef = type(ctypes.byref(ctypes.c_char()))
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


class Tensor(Protocol):
    def __dlpack_device__(self) -> Any: ...


class DevicePointer(Protocol):
    def getPtr(self) -> Any: ...


_Array = HostArray | CudaArray | Tensor
Pointer = int | Buffer | ByRef | _Array | DevicePointer | CudaStream | None
_T = TypeVar("_T")
Items = Pointer | Sequence[_T]

FUNCTION: Any = ctypes._CFuncPtr  # type: ignore[attr-defined]
POINTERS = (ctypes._Pointer, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_wchar_p)
_ON_HOST = {int, bytes, bytearray, memoryview, list, tuple, type(None)}
ADDRESSES = 1 << 64
# No memory is this long. The compiled back end counts no further.
TOO_MANY = 1 << 62


class Item:
    """A C type, as it lies in an array or a record. `_items.py` has the kinds."""

    ctype: Any
    size: int
    align: int
    # What `_short.py` knows that it takes: where C writes, and where C reads. With each
    # data type is whether it is complex.
    taken: tuple[dict[object, bool], dict[object, bool]]

    def __new__(cls, *arguments: object, **named: object) -> Self:
        self = super().__new__(cls)
        self.taken = {}, {}
        return self

    def require_like(self, memory: Memory, name: str, is_read: bool) -> None:
        """Raise TypeError unless C can take the memory's items for these.

        Items that pass with their top bits set, and in any order, must always pass.
        """
        raise NotImplementedError

    def least_count(self, memory: Memory) -> int:
        """How many C will use where no length says."""
        return 0

    def require_whole(self, value: Any, name: str) -> None:
        """Raise ValueError if C would have to fill out the value to make one of these."""

    def encode(self, value: str, name: str) -> Any:
        """The buffer for some text, if these are characters."""
        return None

    def store(self, holder: Any, offset: int, value: Any, name: str) -> None:
        """Check a value, and put it in a ctypes object."""
        raise TypeError(f"{name} has a C type that only a buffer can hold")

    def load(self, holder: Any, offset: int, ctype: Any, room: int) -> Any:
        """The value in a ctypes object, or NotImplemented for what ctypes makes of it."""
        return NotImplemented


def is_address(value: object) -> bool:
    return type(value) is int


def writable(value: Any, name: str, item: Item | None = None, count: int = 0) -> Any:
    """For at least `count` items, or with no `item`, bytes, that C may write to."""
    if type(value) is int and 0 < value < ADDRESSES:
        return value
    return _address(value, name, item, count, is_written=True)


def readable(value: Any, name: str, item: Item | None = None, count: int = 0) -> Any:
    if type(value) is int and 0 < value < ADDRESSES:
        return value
    return _address(value, name, item, count, is_written=False)


def readable_buffer(
    value: Any, name: str, item: Item | None = None, count: int = 0
) -> Any:
    """As `readable`, where a copy that lives on the host until the call returns won't do."""
    if isinstance(value, str) or (
        isinstance(value, Sequence) and describe(value, name) is None
    ):
        raise wrong_type(name, "an address or a buffer", value)
    return readable(value, name, item, count)


def on_host(value: Any, name: str) -> Any:
    kind = type(value)
    if (
        kind in _ON_HOST
        or kind is loaded("numpy", "ndarray")
        or is_on_host(value, name)
    ):
        return value
    raise TypeError(f"{name} must be in host memory, not on a device")


def opaque(value: Any, name: str, pointee: Any = None) -> Any:
    """For a pointer to a record with no members, or with no `pointee`, to a function."""
    wanted = "an address, None or a ctypes pointer"
    require_suited(value, name, wanted, record_name(pointee))
    address = None if isinstance(value, Handle) else raw_address(value, name)
    if address is not None:
        return address
    if pointee is None and not isinstance(value, Handle):
        value = getattr(value, "_as_parameter_", value)
        if isinstance(value, FUNCTION):
            address = ctypes.c_size_t.from_buffer(value).value
    if address is None:
        address = pointer_address(value, pointee)
    if address is None:
        raise refusal(name, wanted, value)
    return pin(address, value)


def stream(value: Any, name: str) -> Any:
    if value is None:
        return 0
    if type(value) is int and 0 <= value < ADDRESSES:
        return value
    wanted = "a stream, an address or None"
    address = stream_address(value, name)
    if address is None and not isinstance(value, Handle):
        require_suited(value, name, wanted, STREAM_RECORD)
        address = raw_address(value, name)
    if address is None:
        address = pointer_address(value, None)
    if address is None:
        raise wrong_type(name, wanted, value)
    return pin(address, value)


def _address(
    value: Any, name: str, item: Item | None, count: int, is_written: bool
) -> Any:
    if is_handle(value):
        return _of_handle(value, name, item, count)
    if is_device_pointer(value):
        value = uint64(int(value), name)
    is_known = isinstance(value, Pinned) and value.memory is not None
    address = None if is_known else raw_address(value, name)
    if address is not None:
        if address == 0:
            _require_length(name, 0, count)
        return address
    if isinstance(value, str) and item and not is_written:
        value = item.encode(value, name) or value
    memory = _memory_of(value, name, item)
    if memory is not None:
        return _checked(memory, name, item, count, is_written)
    if item and isinstance(value, Sequence) and not isinstance(value, str):
        if is_written:
            raise wrong_type(name, "a writable buffer", value)
        return from_sequence(value, name, item, count)
    if item is None and count == 0:
        return _not_memory(value, name)
    raise refusal(name, "an address or a buffer", value)


def _not_memory(value: Any, name: str) -> Any:
    """Nothing is known of a bare `void *`, so it may as well be a stream or a function."""
    if hasattr(value, "__cuda_stream__"):
        return stream(value, name)
    if isinstance(value, FUNCTION):
        return opaque(value, name)
    raise refusal(name, "an address or a buffer", value)


def _memory_of(value: Any, name: str, item: Item | None) -> Memory | None:
    # A pointer that was read from a record knows what Python pointed it to.
    target = value
    if isinstance(value, ctypes._Pointer) and "_owned_" in vars(value):
        target = target_at(value, 0)
    if isinstance(target, Pinned) and target.memory:
        return as_cast(target.memory, value)
    # For a `void **`, a `c_void_p` is the place to put a pointer.
    if isinstance(value, POINTERS) and not (item and type(value) is item.ctype):
        return behind(value)
    # A function is a buffer too, but of the eight bytes that hold its address.
    return None if isinstance(value, FUNCTION) else describe(value, name)


def _of_handle(handle: Handle, name: str, item: Item | None, count: int) -> Handle:
    """A handle to a record is no array. Any other may be memory that the library gave."""
    require_open(handle)
    record = handle._pointee_
    is_own_record = item is not None and record_name(item.ctype) == record_name(record)
    if record and (count > 1 or (item and not is_own_record)):
        advice = "If its bytes are really meant, pass int(handle)."
        raise wrong_type(name, "an address or a buffer", handle, advice)
    return handle


def _checked(
    memory: Memory, name: str, item: Item | None, count: int, is_written: bool
) -> Any:
    if is_written and memory.is_read_only:
        raise TypeError(f"{name} is read-only")
    if memory.kind == "O":
        raise TypeError(f"{name} holds Python objects")
    if memory.address == 0 and memory.size is None:
        memory.size = 0  # a null ctypes pointer
    if item:
        item.require_like(memory, name, not is_written)
        count = count or item.least_count(memory)
        if memory.address % item.align and memory.size != 0:
            raise ValueError(f"{name} is not aligned to {item.align} bytes")
    if memory.size is not None:
        _require_length(name, memory.size // (item.size if item else 1), count)
    elif memory.is_on_device and count:
        raise TypeError(f"{name} doesn't say what its shape and its items are")
    holder = memory.owner.obj if isinstance(memory.owner, memoryview) else memory.owner
    inside = (
        usable(holder, _span(memory, holder))
        if isinstance(holder, CTYPES_DATA)
        else None
    )
    return _pin_memory(memory, inside)


def _pin_memory(memory: Memory, inside: list[Any] | None) -> Pinned:
    pinned = pin(memory.address, memory.owner, inside)
    pinned.memory = memory
    return pinned


def _span(memory: Memory, holder: Any) -> int:
    """The bytes from the holder's start that C may look at."""
    return max(
        ctypes.sizeof(holder),
        memory.address - ctypes.addressof(holder) + (memory.size or 0),
    )


def _require_length(name: str, length: int, count: int) -> None:
    if count < 0:
        raise ValueError(f"the length of {name} can't be negative")
    if count > length:
        needed = count if count < TOO_MANY else "far more"
        raise ValueError(f"{name} has room for {length} items, but {needed} are needed")


def from_sequence(values: Sequence[Any], name: str, item: Item, count: int = 0) -> Any:
    """A new array of the values."""
    values = list(values)  # Another thread may change the caller's.
    _require_length(name, len(values), count)
    # C may read the first item of an array whose length the spec leaves out.
    size = item.size * max(len(values), 1)
    array = allocate(ctypes.c_ubyte * size, size, item.align)
    item_name = f"an item of {name}"
    for index, value in enumerate(values):
        item.require_whole(value, item_name)
        item.store(array, index * item.size, value, item_name)
    memory = Memory(ctypes.addressof(array), array)
    memory.size = item.size * len(values)
    return _pin_memory(memory, usable(array))
