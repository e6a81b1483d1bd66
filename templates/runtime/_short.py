"""Short paths for memory of the commonest types, which C uses only during the call.

Each gives what ctypes takes for a `void *`. Hold both that and the value until C returns.

A short path only ever accepts. Whatever it isn't sure of goes to the whole check in
`_memory.py`, which raises every error. Nor does it have rules for items: it asks an
`Item` once about each data type, and remembers those that it takes.

The compiled back end has short paths of its own, and shares what is public here.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import addressof, sizeof
from typing import Any

from ._aggregates import pointer_offsets
from ._buffers import CTYPES_DATA, FORMAT_KINDS, Memory, address_of, describe
from ._frameworks import SURELY_AN_ADDRESS, has_memory, loaded
from ._handles import pin
from ._memory import Item, readable, readable_buffer, writable

OTHER, BYTES, BUFFER, VIEW, ARRAY, TENSOR, CTYPES = range(7)
# No more types than this are remembered. Each length of ctypes array is a type.
MOST_TYPES = 512
# By exact type, since a subclass may also be a CUDA array, or be anything.
_sorts: dict[type, int] = {
    bytes: BYTES,
    bytearray: BUFFER,
    memoryview: VIEW,
    type(None): OTHER,
}
# These are added when they are first met, so that no module is imported for them.
_BY_CLASS_NAME = {
    "array": ("array", BUFFER),
    "mmap": ("mmap", BUFFER),
    "ndarray": ("numpy", ARRAY),
    "Tensor": ("torch", TENSOR),
    "Parameter": ("torch.nn", TENSOR),
}
# The formats of a buffer of plain numbers in this machine's byte order.
FORMATS = (*"bBhHiIlLqQefd?", "Zf", "Zd")
_LARGEST_ITEM = 16
_DATA_TYPES = {
    f"{word}{8 * size}": (kind, size)
    for word, kind in {"int": "i", "uint": "u", "float": "f", "complex": "c"}.items()
    for size in (1, 2, 4, 8, _LARGEST_ITEM)
} | {"bool": ("u", 1), "bfloat16": ("V", 2)}
_TOP_BITS_SET = ctypes.create_string_buffer(b"\xff" * _LARGEST_ITEM)
# The hottest types, once they have been met.
_ndarray: Any = None
_tensor: Any = None
_parameter: Any = None
# torch's methods, which are quicker to call than to look up on a tensor.
_data_ptr: Any = None
_is_contiguous: Any = None
_is_neg: Any = None
_export = (ctypes.c_char * 0).from_buffer


class _Untyped(Item):
    ctype, size, align = ctypes.c_ubyte, 1, 1

    def require_like(self, memory: Memory, name: str, is_read: bool) -> None:
        pass


UNTYPED = _Untyped()


def sort_of(kind: type) -> int:
    if kind in _sorts:
        return _sorts[kind]
    module, sort = _BY_CLASS_NAME.get(kind.__name__, ("", OTHER))
    if kind is not loaded(module, kind.__name__):
        sort = CTYPES if _is_plain_data(kind) else OTHER
    if sort is ARRAY:
        _learn_numpy(kind)
    elif sort is TENSOR:
        _learn_torch(kind)
    if len(_sorts) < MOST_TYPES or sort not in (OTHER, CTYPES):
        _sorts[kind] = sort
    return sort


def _learn_numpy(kind: type) -> None:
    global _ndarray
    _ndarray = kind


def _learn_torch(kind: Any) -> None:
    global _data_ptr, _is_contiguous, _is_neg, _tensor, _parameter
    _data_ptr, _is_contiguous, _is_neg = kind.data_ptr, kind.is_contiguous, kind.is_neg
    _tensor, _parameter = loaded("torch", "Tensor"), loaded("torch.nn", "Parameter")


def _is_plain_data(kind: type) -> bool:
    """A ctypes type that is no address, and holds none for the whole check to follow."""
    if not issubclass(kind, CTYPES_DATA) or hasattr(kind, "__index__"):
        return False
    return not pointer_offsets(kind)


def size_of(value: Any) -> int:
    """In bytes, or 0 if it takes `describe` to say."""
    sort = _sorts.get(type(value))
    try:
        if sort is ARRAY or sort is TENSOR or sort is VIEW:
            return value.nbytes  # type: ignore[no-any-return]
        if sort is CTYPES:
            return sizeof(value)
        return memoryview(value).nbytes if sort is BUFFER else 0
    except (AttributeError, RuntimeError, ValueError):
        return 0


def takes(item: Item, kind: str, size: int, is_read: bool) -> bool:
    """Whether all contiguous memory with such items will do, judged by the worst."""
    worst = Memory(addressof(_TOP_BITS_SET), _TOP_BITS_SET)
    worst.kind, worst.item_size, worst.size = kind, size, size
    worst.is_row_major = False  # This fails an item that cares about the shape.
    try:
        item.require_like(worst, "", is_read)
    except (TypeError, ValueError, OverflowError):
        return False
    return item.size > 0


def _learn(
    item: Item, key: object, items: tuple[str, int] | None, is_read: bool
) -> bool:
    """Whether the item takes them. `key` is a data type or a format."""
    if items is None or not takes(item, *items, is_read):
        return False
    item.taken[is_read][key] = items[0] == "c"
    return True


def _lend_buffer(value: Any, item: Item, least: int, is_read: bool) -> Any:
    view = memoryview(value)
    # A view of a ctypes object may hold pointers, which the whole check follows.
    if view.obj is not value and sort_of(type(view.obj)) not in (BYTES, BUFFER, ARRAY):
        return None
    format = view.format
    if format not in item.taken[is_read]:
        items = (FORMAT_KINDS[format], view.itemsize) if format in FORMATS else None
        if not _learn(item, format, items, is_read):
            return None
    if not view.c_contiguous or (view.readonly and not is_read):
        return None
    address = address_of(view)
    if not 0 < least <= view.nbytes or address % item.align:
        return None
    return pin(address, view)  # The view stops a resize.


def _takes_ctypes(item: Item, value: Any, is_read: bool) -> bool:
    memory = describe(value, "")
    if memory is None or memory.kind == "O" or not memory.is_native_order:
        return False
    if memory.record is None:
        return takes(item, memory.kind, memory.item_size, is_read)
    try:
        item.require_like(memory, "", is_read)
    except (TypeError, ValueError):
        return False
    return True


def lend_ctypes(value: Any, item: Item, least: int, is_read: bool) -> int | None:
    """For a value of the sort `CTYPES`, of which C uses `least` bytes."""
    if "_loan_" in vars(value):
        return None  # It lies in C's memory, which may be const or gone.
    taken = item.taken[is_read]
    if type(value) not in taken:
        if len(taken) >= MOST_TYPES or not _takes_ctypes(item, value, is_read):
            return None
        taken[type(value)] = False
    address = addressof(value)
    return address if sizeof(value) >= least > 0 and not address % item.align else None


def _lend_other(value: Any, item: Item, least: int, is_read: bool) -> Any:
    """For a type that is not among the hottest, or is met for the first time."""
    sort = sort_of(type(value))
    if sort is CTYPES:
        return lend_ctypes(value, item, least, is_read)
    if sort in (ARRAY, TENSOR) and value.dtype not in item.taken[is_read]:
        items = _DATA_TYPES.get(str(value.dtype).removeprefix("torch."))
        _learn(item, value.dtype, items, is_read)
    if sort in (OTHER, TENSOR):
        return None
    try:
        return _lend_buffer(value, item, least, is_read)
    except (BufferError, ValueError):
        return None


def _lender(check: Callable[..., Any], is_read: bool) -> Callable[..., Any]:
    use = int(is_read)  # It is a quicker index than a bool.

    # A call costs as much as three tests, so the hottest types are dealt with in place.
    def lend(value: Any, name: str, item: Item | None, count: int) -> Any:
        wanted = item or UNTYPED
        least = (count or 1) * wanted.size
        kind = type(value)
        try:
            if kind is _ndarray:
                if value.dtype in wanted.taken[use] and value.nbytes >= least > 0:
                    # This raises unless it is writable, and in row-major order.
                    address = addressof(_export(value))
                    if not address % wanted.align:
                        return address
            elif kind is _tensor or kind is _parameter:
                # Through ctypes, torch's methods are quicker than its DLPack table.
                is_complex = wanted.taken[use][value.dtype]
                address = _data_ptr(value)
                if (
                    value.nbytes >= least > 0
                    and not address % wanted.align
                    and _is_contiguous(value)
                    and (address > SURELY_AN_ADDRESS or has_memory(value, address))
                    and not (_is_neg(value) or (is_complex and value.is_conj()))
                ):
                    return address
            elif kind is bytes and is_read:
                is_taken = "B" in wanted.taken[use] and wanted.align == 1
                if is_taken and len(value) >= least > 0:
                    return value
        except (AttributeError, KeyError, RuntimeError, TypeError, ValueError):
            pass  # It is new, or is such as a sparse tensor.
        found = _lend_other(value, wanted, least, is_read)
        return found or check(value, name, item, count)

    return lend


lend_readable = _lender(readable, is_read=True)
lend_readable_buffer = _lender(readable_buffer, is_read=True)
lend_writable = _lender(writable, is_read=False)
