"""Pointer members that a spec says how to read, and copies that own what they point to."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from ._addresses import is_number_for_address
from ._aggregates import ArrayItem, RecordItem
from ._counts import count_of
from ._handles import pin
from ._items import CharacterPointer
from ._memory import Item
from ._owned import require_lent, store_pointer, target_at
from ._records import Member


class Span(NamedTuple):
    address: int
    length: int


Reader = Callable[[Span], Any]


class ReadMember(Member):
    """Setting this sets the member that is its `count` too."""

    def __init__(
        self,
        item: Item,
        pointee: Item | None,
        count: str,
        is_terminated: bool,
        read: Reader,
    ) -> None:
        super().__init__(item)
        self.pointee, self.count = pointee, count
        self.is_terminated, self.read = is_terminated, read

    def __get__(self, record: Any, owner: Any = None) -> Any:
        if record is None:
            return self
        require_lent(record)
        count = getattr(record, self.count) if self.count else 0
        # Held, since another thread may set the member.
        target = self.require_room(record, count)
        return self.read(Span(target or self.address(record), count))

    def __set__(self, record: Any, value: Any) -> None:
        if isinstance(value, str):
            value = value.encode(errors="surrogateescape")
        is_counted = self.count and not is_number_for_address(value, self.name)
        count = count_of(value, self.name, self.pointee) if is_counted else 0
        if isinstance(value, bytes):
            value = ctypes.create_string_buffer(value)
        elif self.is_terminated and isinstance(value, (list, tuple)):
            value = [*value, None]
        super().__set__(record, value)
        if is_counted:
            self._set_count(record, count)
        elif self.address(record) and target_at(record, self.offset) is None:
            # A raw address is told from one that C set, whose count may not grow.
            store_pointer(record, self.offset, pin(self.address(record), None))

    def _set_count(self, record: Any, count: int) -> None:
        try:
            setattr(record, self.count, count)
        except BaseException:
            setattr(record, self.count, 0)  # The old one may not suit the new memory.
            raise

    def address(self, record: Any) -> int:
        return ctypes.c_size_t.from_buffer(record, self.offset).value

    def require_room(self, record: Any, count: int) -> Any:
        """Returns what Python pointed it to, if anything."""
        target = target_at(record, self.offset)
        memory = getattr(target, "memory", None)
        if memory and memory.size is not None:
            room = memory.size // (self.pointee.size if self.pointee else 1)
            if not 0 <= count <= room:
                raise ValueError(f"{self.name} has room for {room} items, not {count}")
        elif target is None and self.count and self.address(record):
            room = getattr(record, self.count)
            if count > room:
                cause = f"C gave {self.name} {room} items, not {count}"
                raise ValueError(f"{cause}. Set {self.name} first.")
        return target


class CountMember(Member):
    def __init__(self, item: Item, counted: tuple[str, ...]) -> None:
        super().__init__(item)
        self.counted = counted

    def __set__(self, record: Any, value: Any) -> None:
        for name in self.counted:
            getattr(type(record), name).require_room(record, value)
        super().__set__(record, value)


def read_field(
    item: Item, pointee: Item | None, count: str, is_terminated: bool, read: Reader
) -> Any:
    return ReadMember(item, pointee, count, is_terminated, read)


def count_field(item: Item, *counted: str) -> Any:
    return CountMember(item, counted)


@cache
def _followed(kind: type) -> list[Member]:
    """The members that lead to text or to what a spec says how to read. None of a union's."""
    members = [
        each for each in vars(kind).values() if type(each) in (Member, ReadMember)
    ]
    distinct = {id(each.field): each for each in members}.values()

    def overlaps(one: Member) -> bool:
        others = [each for each in distinct if each is not one]
        return any(-each.size < each.offset - one.offset < one.size for each in others)

    def leads_on(member: Member) -> bool:
        item = (
            member.item.element if isinstance(member.item, ArrayItem) else member.item
        )
        return isinstance(member, ReadMember) or isinstance(
            item, (CharacterPointer, RecordItem)
        )

    return [each for each in distinct if leads_on(each) and not overlaps(each)]


def make_whole(record: Any) -> None:
    """Point a record's members at copies of what C pointed them to."""
    kind: Any = type(record)
    members = _followed(kind)
    pointers = [
        each
        for each in members
        if not isinstance(each, ReadMember) or each.address(record)
    ]
    # All are read first, since setting one may set another's count.
    for member, value in [(each, each.__get__(record)) for each in pointers]:
        if isinstance(member.item, RecordItem):
            make_whole(value)
        elif isinstance(member.item, ArrayItem):
            for each in value if isinstance(member.item.element, RecordItem) else ():
                make_whole(each)
        else:
            member.__set__(record, value)
