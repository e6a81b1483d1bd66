"""The kinds of item that an array or a record can hold, each with its checks.

Records and arrays of arrays are in `_records.py`, and callbacks in `_callbacks.py`.
"""

from __future__ import annotations

import ctypes
from functools import cache
from typing import Any

from . import _numbers
from ._buffers import Memory
from ._ffi import String
from ._handle_arguments import handle
from ._handles import Handle, Pinned
from ._memory import Item, from_sequence, opaque, readable, stream, writable
from ._numbers import Check
from ._owned import store_pointer, target_at, view
from ._pointers import checked_pointer
from ._strings import text

_KIND_NAMES = {"i": "int", "u": "uint", "f": "float", "c": "complex"}
_INTEGERS = ("i", "u")


def items_text(kind: str, size: int) -> str:
    return f"{_KIND_NAMES[kind]}{8 * size}" if kind in _KIND_NAMES else f"{size} bytes"


class Number(Item):
    """`kind` is as in `Memory`. With no `check`, ctypes can't make one from a value."""

    def __init__(
        self, kind: str, ctype: Any, check: Check | None, align: int = 0
    ) -> None:
        self.kind, self.ctype, self.check = kind, ctype, check
        self.size, self.align = ctypes.sizeof(ctype), align or ctypes.alignment(ctype)

    def require_like(self, memory: Memory, name: str, is_read: bool) -> None:
        if not memory.kind or (memory.item_size == 1 and self.check is None):
            return
        are_integers = memory.kind in _INTEGERS and self.kind in _INTEGERS
        is_alike = are_integers or self.kind in (memory.kind, "V")
        if not is_alike or memory.item_size != self.size:
            wanted = items_text(self.kind, self.size)
            given = items_text(memory.kind, memory.item_size)
            raise TypeError(f"{name} must have items of {wanted}, not of {given}")
        if self.size > 1 and not memory.is_native_order:
            raise TypeError(f"{name} has its items in the other byte order")
        if is_read and are_integers and memory.kind != self.kind and self.size > 1:
            self._require_same_values(memory, name)

    def _require_same_values(self, memory: Memory, name: str) -> None:
        """Signed and unsigned items agree as long as no top bit is set."""
        if memory.size and not memory.is_on_device:
            data = ctypes.string_at(memory.address, memory.size)
            if not data[self.size - 1 :: self.size].isascii():
                wanted = items_text(self.kind, self.size)
                raise OverflowError(f"{name} has an item that is no {wanted}")

    def store(self, holder: Any, offset: int, value: Any, name: str) -> None:
        if self.check is None:
            super().store(holder, offset, value, name)
            return
        if isinstance(value, ctypes._SimpleCData):
            value = value.value
        self.ctype.from_buffer(holder, offset).value = self.check(value, name)


class EitherSign(Number):
    """Flags, handles and characters: only their bits matter."""

    def _require_same_values(self, memory: Memory, name: str) -> None:
        pass


def _character(value: Any, name: str) -> int:
    if isinstance(value, (bytes, bytearray)) and len(value) == 1:
        return value[0]
    return _numbers.flags8(value, name) % 256


def _wide_character(value: Any, name: str) -> str:
    if isinstance(value, str):
        return value
    return chr(_numbers.uint32(value, name))


class Character(EitherSign):
    def encode(self, value: str, name: str) -> Any:
        encoded = text(value, name)
        if self.ctype is ctypes.c_wchar:
            return ctypes.create_unicode_buffer(value)
        return ctypes.create_string_buffer(encoded)


class DataType(Item):
    """The items that a data-type enum names. Plain bytes may be taken for any."""

    def __init__(self, number: Number) -> None:
        self.number, self.ctype = number, number.ctype
        self.size, self.align = number.size, number.align

    def require_like(self, memory: Memory, name: str, is_read: bool) -> None:
        is_bytes = self.size == 1 and self.number.kind != "V"
        if memory.item_size != 1 and not is_bytes:
            self.number.require_like(memory, name, is_read=False)


class UnknownDataType(Item):
    ctype, size, align = ctypes.c_ubyte, 1, 1

    def __init__(self, value: int) -> None:
        self.value = value

    def require_like(self, memory: Memory, name: str, is_read: bool) -> None:
        cause = f"the size of data type {self.value} is not known"
        raise ValueError(f"{name} can't be checked: {cause}")


def by_data_type(numbers: dict[int, Number]) -> dict[int, Item]:
    return {value: DataType(each) for value, each in numbers.items()}


@cache
def exotic(kind: str, size: int, align: int) -> Number:
    """A number that ctypes has no type for."""
    return Number(kind, ctypes.c_ubyte * size, None, align)


class Address(Number):
    """A pointer. In a buffer, it is any integer of its size."""

    def __init__(self, convert: Check, ctype: Any = ctypes.c_void_p) -> None:
        super().__init__("u", ctype, convert)
        self.convert = convert

    def store(self, holder: Any, offset: int, value: Any, name: str) -> None:
        store_pointer(holder, offset, self.convert(value, name))

    def load(self, holder: Any, offset: int, ctype: Any, room: int) -> Any:
        target = target_at(holder, offset)
        return target if isinstance(target, Handle) else NotImplemented


class MemoryPointer(Address):
    """When it is read, it still knows of the memory that Python pointed it to."""

    def __init__(self, convert: Check, pointee: Item | None) -> None:
        super().__init__(convert)
        self.pointee = pointee

    def load(self, holder: Any, offset: int, ctype: Any, room: int) -> Any:
        target = target_at(holder, offset)
        if not (isinstance(target, Pinned) and target.memory):
            return super().load(holder, offset, ctype, room)
        if ctype is ctypes.c_void_p:
            return target
        if self.pointee and issubclass(ctype, ctypes._Pointer):
            return view(holder, offset, checked_pointer(ctype, self.pointee), room)
        return NotImplemented


class CharacterPointer(Address):
    def load(self, holder: Any, offset: int, ctype: Any, room: int) -> Any:
        """The text, with the `address` of it, since there may be more after a NUL."""
        address = ctypes.c_size_t.from_buffer(holder, offset).value
        if not address:
            return None
        memory = getattr(target_at(holder, offset), "memory", None)
        if memory and memory.is_on_device:
            data = b""
        elif memory and memory.size is not None:
            # The caller's buffer need not end in a NUL.
            data = ctypes.string_at(address, memory.size).partition(b"\0")[0]
        else:
            data = ctypes.string_at(address)
        found = String(data)
        found.address = address
        return found


@cache
def pointer_to(item: Item | None, is_written: bool, is_member: bool = False) -> Address:
    """What is copied for such a pointer lives with it, so C may write to the copy too."""

    def convert(value: Any, name: str) -> Any:
        if isinstance(value, str) and (item is None or isinstance(item, Character)):
            value = (item or CHAR).encode(value, name)
        elif item is CHAR and hasattr(value, "__fspath__"):
            value = CHAR.encode(value, name)
        elif item is CHAR and isinstance(value, bytes):
            # In a record, a length may stand beside it. In a list, only a NUL ends it.
            value = ctypes.create_string_buffer(
                value if is_member else text(value, name)
            )
        elif item and isinstance(value, (list, tuple)):
            return from_sequence(value, name, item)
        return (writable if is_written else readable)(value, name, item)

    if item is CHAR:
        return CharacterPointer(convert, ctypes.c_char_p)
    return MemoryPointer(convert, item)


@cache
def opaque_pointer(pointee: Any) -> Address:
    return Address(lambda value, name: opaque(value, name, pointee))


@cache
def handle_item(kind: type[Handle], number: Number | None = None) -> Number:
    """`number` is for a handle that is an integer in C."""
    if number is None:
        return Address(lambda value, name: handle(value, name, kind))
    check = number.check
    return EitherSign(number.kind, number.ctype, lambda v, n: handle(v, n, kind, check))


def new_array(item: Item, count: int) -> Any:
    if count < 0:
        raise ValueError(f"the library gave a negative size, {count}")
    return (item.ctype * count)()


def chunks(sizes: list[int]) -> list[bytearray]:
    return [bytearray(size) for size in sizes]


def as_bytes(buffer: Any) -> Any:
    return list(map(bytes, buffer)) if isinstance(buffer, list) else bytes(buffer)


def as_list(buffer: Any, kind: Any = None) -> list[Any]:
    if kind:
        return list(map(kind, buffer))
    return [0 if item is None else item for item in buffer]


BOOL = Number("u", ctypes.c_bool, _numbers.truth)
CHAR = Character("i", ctypes.c_char, _character)
WCHAR = Character("i", ctypes.c_wchar, _wide_character)
INT8 = Number("i", ctypes.c_int8, _numbers.int8)
INT16 = Number("i", ctypes.c_int16, _numbers.int16)
INT32 = Number("i", ctypes.c_int32, _numbers.int32)
INT64 = Number("i", ctypes.c_int64, _numbers.int64)
LONG = Number("i", ctypes.c_long, _numbers.long)
UINT8 = Number("u", ctypes.c_uint8, _numbers.uint8)
UINT16 = Number("u", ctypes.c_uint16, _numbers.uint16)
UINT32 = Number("u", ctypes.c_uint32, _numbers.uint32)
UINT64 = Number("u", ctypes.c_uint64, _numbers.uint64)
ULONG = Number("u", ctypes.c_ulong, _numbers.ulong)
FLAGS8 = EitherSign("i", ctypes.c_int8, _numbers.flags8)
FLAGS16 = EitherSign("i", ctypes.c_int16, _numbers.flags16)
FLAGS32 = EitherSign("i", ctypes.c_int32, _numbers.flags32)
FLAGS64 = EitherSign("i", ctypes.c_int64, _numbers.flags64)
FLOAT32 = Number("f", ctypes.c_float, _numbers.single)
FLOAT64 = Number("f", ctypes.c_double, _numbers.real)
LONG_DOUBLE = Number("f", ctypes.c_longdouble, _numbers.real)
STREAM = Address(stream)
