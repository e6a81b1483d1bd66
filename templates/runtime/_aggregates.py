"""Items that hold others: records and arrays."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence, Sized
from functools import cache
from typing import Any, ClassVar

from ._buffers import RECORDS, Memory, describe
from ._handles import pin
from ._items import CHAR, WCHAR, items_text
from ._memory import FUNCTION, POINTERS, Item
from ._numbers import wrong_type
from ._owned import (
    add_table,
    allocate,
    copy_into,
    held_by_ctypes,
    require_lent,
    store_pointer,
    target_at,
    view,
)

_BYTES = (bytes, bytearray, memoryview)
# For each record class of `pkg.c`, the class that checks its members.
checked_classes: dict[type, Any] = {}


@cache
def fields_of(record: Any) -> dict[str, Any]:
    """The ctypes type of each member."""
    fields = getattr(record, "_members_", None) or getattr(record, "_fields_", ())
    return {name: kind for name, kind, *_ in fields}


def alignment_of(record: Any) -> int:
    return max(ctypes.alignment(record), getattr(record, "_align_", 1))


def is_pointer(kind: Any) -> bool:
    return issubclass(kind, (*POINTERS, FUNCTION))


def is_member_value(value: Any) -> bool:
    """Whether it is text, data or a sequence, rather than a record or a pointer to one."""
    if isinstance(value, ctypes.Array):
        return not issubclass(value._type_, RECORDS)
    return isinstance(value, Sequence) or hasattr(value, "__array_interface__")


@cache
def pointer_offsets(kind: Any) -> list[int]:
    if is_pointer(kind):
        return [0]
    if issubclass(kind, RECORDS):
        return [
            getattr(kind, name).offset + inner
            for name, member in fields_of(kind).items()
            for inner in pointer_offsets(member)
        ]
    if issubclass(kind, ctypes.Array):
        element: Any = kind._type_
        return [
            start + inner
            for inner in pointer_offsets(element)
            for start in range(0, ctypes.sizeof(kind), ctypes.sizeof(element))
        ]
    return []


def copy_record(holder: Any, offset: int, source: Any, kind: Any) -> None:
    """As C assigns a `kind`. The source may be larger, or a plain record of `pkg.c`."""
    copy_into(holder, offset, source, ctypes.sizeof(kind))
    held = [] if hasattr(source, "_plain_") else held_by_ctypes(source)
    for inner in pointer_offsets(kind) if held else ():
        address = ctypes.c_size_t.from_buffer(holder, offset + inner).value
        if address and target_at(holder, offset + inner) is None:
            store_pointer(holder, offset + inner, pin(address, held))


class RecordItem(Item):
    def __init__(self, record: Any) -> None:
        self.ctype = record
        self.size, self.align = ctypes.sizeof(record), alignment_of(record)

    def require_like(self, memory: Memory, name: str, is_read: bool) -> None:
        if memory.record:
            # A subclass with more members can't be stepped through as an array.
            has_stride = memory.item_size == self.size or not memory.shape
            is_alike = has_stride and issubclass(memory.record, self.ctype)
        elif getattr(checked_classes.get(self.ctype), "_value_", ""):
            is_alike = False  # It would be meant as the record's value.
        elif memory.item_size == 1:
            is_alike = True
        else:
            # A record of one member may be a number that C has no type for.
            is_scalar = memory.kind in ("i", "u", "f")
            is_alike = not (is_scalar and len(fields_of(self.ctype)) > 1)
            is_alike = (
                is_alike and memory.item_size == self.size and memory.is_native_order
            )
        if not is_alike:
            given = (
                memory.record.__name__
                if memory.record
                else items_text(memory.kind, memory.item_size)
            )
            if given == self._name():
                given = "another class of that name"
            raise TypeError(f"{name} must have items of {self._name()}, not of {given}")

    def least_count(self, memory: Memory) -> int:
        return 1 if memory.size else 0

    def store(self, holder: Any, offset: int, value: Any, name: str) -> None:
        kind = checked_classes.get(self.ctype)
        if kind and kind._value_ and is_member_value(value):
            value = kind(**{kind._value_: value})
        elif isinstance(value, tuple):
            value = checked_classes[self.ctype](*value)
        if not isinstance(value, self.ctype):
            raise wrong_type(name, self._name(), value)
        copy_record(holder, offset, value, self.ctype)

    def load(self, holder: Any, offset: int, ctype: Any, room: int) -> Any:
        kind = ctype if hasattr(ctype, "_plain_") else checked_classes[self.ctype]
        return view(holder, offset, kind, room)

    def _name(self) -> str:
        name: str = checked_classes.get(self.ctype, self.ctype).__name__
        return name


class ArrayItem(Item):
    """An array that is a member, or a row of an array of arrays."""

    def __init__(self, element: Item, length: int) -> None:
        self.element, self.length = element, length
        self.ctype = element.ctype * length
        self.size, self.align = element.size * length, element.align
        self.shape: tuple[int, ...] = (length, *getattr(element, "shape", ()))
        self.innermost: Item = getattr(element, "innermost", element)

    def require_like(self, memory: Memory, name: str, is_read: bool) -> None:
        self.innermost.require_like(memory, name, is_read)
        is_flat = len(memory.shape) <= 1
        if not is_flat and memory.shape[-len(self.shape) :] != self.shape:
            raise ValueError(
                f"{name} has the shape {memory.shape}, and C wants rows of {self.shape}"
            )
        if not memory.is_row_major:
            raise ValueError(f"{name} must be in row-major order")

    def least_count(self, memory: Memory) -> int:
        return 1 if memory.size else 0

    def require_whole(self, value: Any, name: str) -> None:
        if self.element in (CHAR, WCHAR) or isinstance(value, str):
            return
        if isinstance(value, Sized) and len(value) != self.length:
            raise ValueError(
                f"{name} has a row of {len(value)} items, and C wants {self.length}"
            )
        if isinstance(value, (list, tuple)):
            for each in value:
                self.element.require_whole(each, name)

    def store(self, holder: Any, offset: int, value: Any, name: str) -> None:
        """As in C, the elements that are not given become zero."""
        filled = allocate(ctypes.c_ubyte * self.size, self.size, self.align)
        if isinstance(value, str):
            if self.element not in (CHAR, WCHAR):
                raise wrong_type(name, "a sequence or a buffer", value)
            value = self.element.encode(value, name)[:-1]
        if isinstance(value, (ctypes.Array, Sequence)) and not isinstance(
            value, _BYTES
        ):
            self._require_room(len(value), name)
            for index, each in enumerate(value):
                self.element.store(filled, index * self.element.size, each, name)
        else:
            self._copy_memory(filled, value, name)
        copy_into(holder, offset, filled, self.size)

    def load(self, holder: Any, offset: int, ctype: Any, room: int) -> Any:
        if self.element in (CHAR, WCHAR) and not isinstance(holder, ctypes.Array):
            return NotImplemented  # ctypes gives such a member as text.
        return view(holder, offset, checked_array(ctype, self.element), room)

    def _copy_memory(self, filled: Any, value: Any, name: str) -> None:
        memory = describe(value, name)
        if memory is None or memory.size is None or memory.is_on_device:
            raise wrong_type(name, "a sequence or a buffer", value)
        if memory.record:
            # Its bytes alone would not keep what it points to.
            raise wrong_type(name, "a sequence of records", value)
        if memory.kind == "O":
            raise TypeError(f"{name} holds Python objects")
        self.element.require_like(memory, name, is_read=True)
        self._require_room(-(-memory.size // self.element.size), name)
        ctypes.memmove(filled, memory.address, memory.size)

    def _require_room(self, given: int, name: str) -> None:
        if given > self.length:
            raise ValueError(f"{name} has room for {self.length} items, not {given}")


record_item = cache(RecordItem)
array_item = cache(ArrayItem)


class CheckedArray:
    """Mixed into a ctypes array, whose own methods cut numbers and forget pointers."""

    _element_: ClassVar[Item]
    _length_: int
    _type_: Any

    def __init__(self, *values: Any) -> None:
        add_table(self)
        super().__init__(*values)

    def __getitem__(self, index: Any) -> Any:
        require_lent(self)
        places = range(self._length_)[index]
        element = self._element_
        if element in (CHAR, WCHAR):
            return super().__getitem__(index)  # type: ignore[misc]
        if isinstance(places, range):
            return [self[place] for place in places]
        room = (self._length_ - places) * element.size
        value = element.load(self, places * element.size, self._type_, room)
        return super().__getitem__(places) if value is NotImplemented else value  # type: ignore[misc]

    def __setitem__(self, index: Any, value: Any) -> None:
        require_lent(self, to_write=True)
        places = range(self._length_)[index]
        element, size = self._element_, self._element_.size
        if not isinstance(places, range):
            element.store(self, places * size, value, "an element")
            return
        # All are checked and copied first, since they may be views of this array.
        staged = []
        for place, each in zip(places, value, strict=True):
            copy = allocate(ctypes.c_ubyte * size, size, element.align)
            element.store(copy, 0, each, "an element")
            staged.append((place, copy))
        for place, copy in staged:
            copy_into(self, place * size, copy, size)

    def __copy__(self) -> Any:
        array: Any = self
        made = allocate(type(self), ctypes.sizeof(array), self._element_.align)
        copy_into(made, 0, self, ctypes.sizeof(array))
        if "_loan_" in vars(self) and isinstance(self._element_, RecordItem):
            for each in made:
                array._loan_.detach(each)
        return made

    def __deepcopy__(self, memo: object) -> Any:
        return self.__copy__()


@cache
def checked_array(plain: Any, element: Item) -> Any:
    return type(plain)(plain.__name__, (CheckedArray, plain), {"_element_": element})
