"""The counts that a caller doesn't give, and the buffers that a wrapper makes."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import Any

from ._addresses import is_number_for_address
from ._aggregates import checked_classes, is_pointer
from ._buffers import describe
from ._memory import Item
from ._numbers import wrong_type
from ._owned import allocate
from ._short import size_of


def count_of(value: Any, name: str, item: Item | None) -> int:
    """How many items an argument has, or with no `item`, how many bytes."""
    size = item.size if item else 1
    if type(value) is bytes and size == 1:
        return len(value)
    if value is None:
        return 0
    if (found := size_of(value)) and not found % size:
        return found // size
    wanted = "a buffer or a sequence" if item else "a buffer"
    if isinstance(value, str):
        encoded = item.encode(value, name) if item else None
        if encoded is None:
            raise wrong_type(name, wanted, value)
        return len(encoded) - 1
    # A ctypes pointer and a NumPy integer are buffers too, but of their own eight bytes.
    is_address = is_pointer(type(value)) or is_number_for_address(value, name)
    is_no_buffer = is_address or isinstance(value, (list, tuple))
    memory = None if is_no_buffer else describe(value, name)
    if item and memory is None and isinstance(value, Sequence):
        return len(value)
    if memory is None or memory.size is None:
        raise wrong_type(name, f"{wanted}, which has a length", value)
    if item and memory.size % size:
        item.require_like(memory, name, is_read=False)
        raise ValueError(f"{name} has {memory.size} bytes, and an item takes {size}")
    return memory.size // size


def same_count(names: str, *counts: int) -> int:
    if len(set(counts)) > 1:
        raise ValueError(f"{names} must be of one length, not of {list(counts)}")
    return counts[0]


def buffer_for(item: Item | None, count: int, name: str) -> Any:
    """For C to fill. A NUL follows it, which some sizes of text don't count."""
    if count < 0:
        raise ValueError(f"the length of {name} can't be negative")
    ctype, align = (item.ctype, item.align) if item else (ctypes.c_char, 16)
    size = ctypes.sizeof(ctype)
    made = allocate(ctype * count, size * count + 1, align)
    initial = getattr(checked_classes.get(ctype), "_initial_", b"")
    for index in range(count if initial else 0):
        ctypes.memmove(start_of(made) + index * size, initial, len(initial))
    return made


def start_of(buffer: Any) -> int:
    return ctypes.addressof(buffer)


def items_in(buffer: Any, used: int | None = None) -> int:
    """How many items a buffer has. If C says how many it `used`, that many."""
    if used is not None and used > len(buffer):
        raise ValueError(
            f"the library needs room for {used} items, and had {len(buffer)}"
        )
    return len(buffer) if used is None else used
