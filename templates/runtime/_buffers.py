"""Describe the memory in a Python object, be it a buffer, a ctypes object or a tensor."""

from __future__ import annotations

import ctypes
import re
import sys
from math import prod
from typing import Any

from . import _dlpack
from ._frameworks import (
    is_cuda_buffer,
    is_device_pointer,
    is_lazy_view,
    is_nested_in_one_block,
    is_torch_tensor,
    lacks_storage,
)
from ._numbers import uint64

RECORDS = (ctypes.Structure, ctypes.Union)
CTYPES_DATA = (*RECORDS, ctypes.Array, ctypes._SimpleCData)
_BYREF: Any = type(ctypes.byref(ctypes.c_char()))
_FOREIGN_ORDER = (">", "!") if sys.byteorder == "little" else ("<",)
# The kinds are NumPy's: signed, unsigned, float, complex, opaque and Python object.
FORMAT_KINDS = {
    **dict.fromkeys("bhilqn", "i"),
    **dict.fromkeys("BHILQN?cswuPzZ&X", "u"),
    **dict.fromkeys("efdg", "f"),
    **dict.fromkeys(("Ze", "Zf", "Zd", "Zg", "F", "D", "G"), "c"),
    "O": "O",
}
_DEVICE_KINDS = {"b": "u", "S": "u", "m": "i", "M": "i"}
# By DLPack's type code. Any other, such as bfloat16's, is opaque.
TENSOR_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "u"}
_CHARACTER_SIZES = {"s": 1, "w": 4}
_MEMBER_NAME = re.compile(r":[^:]*:")
_ANY_CONTIGUOUS = 0x98


class Memory:
    """`size` is in bytes, and None where it can't be known. `kind` is "" if untyped.

    `owner` keeps the memory valid. `record` is the ctypes class of the items, if any.
    """

    size: int | None = None
    kind = ""
    item_size = 1
    record: type | None = None
    shape: tuple[int, ...] = ()
    is_row_major = True
    is_native_order = True
    is_read_only = False
    is_on_device = False

    def __init__(self, address: int, owner: Any) -> None:
        self.address, self.owner = address, owner


def describe(value: Any, name: str) -> Memory | None:
    """None if the value has no memory. Raises ValueError if that is not contiguous."""
    if isinstance(value, CTYPES_DATA):
        memory = _of_ctypes(value, 0, ctypes.sizeof(value))
        memory.shape = _shape(type(value))
        return memory
    if type(value) is _BYREF:
        address = ctypes.cast(value, ctypes.c_void_p).value or 0
        return _pointed_to(address, value._obj)
    if is_torch_tensor(value):
        return _of_torch_tensor(value, name)
    return _by_protocol(value, name)


def _of_torch_tensor(tensor: Any, name: str) -> Memory | None:
    if is_lazy_view(tensor):
        advice = "Call its resolve_conj() or resolve_neg()."
        raise ValueError(f"{name} is a view whose memory holds other values. {advice}")
    if is_nested_in_one_block(tensor):
        if not tensor.is_contiguous():
            raise ValueError(f"{name} is not contiguous")
        # torch exports no nested tensor, and a view may have fewer items than its block.
        tensor = tensor.values()[: tensor.numel()]
    # With no table, torch refuses to export a tensor that needs a gradient.
    has_table = _dlpack.exporter_of(type(tensor))
    memory = _by_protocol(tensor if has_table else tensor.detach(), name)
    if lacks_storage(tensor):
        raise ValueError(f"{name} is a tensor with no memory")
    return memory


def _by_protocol(value: Any, name: str) -> Memory | None:
    if exporter := _dlpack.exporter_of(type(value)):
        return _of_tensor(_dlpack.by_table(value, name, exporter), name)
    interface = getattr(value, "__cuda_array_interface__", None)
    if interface is not None:
        return _of_device_array(value, interface, name)
    try:
        view = memoryview(value)
    except TypeError:
        return _of_no_buffer(value, name)
    except ValueError as error:
        return _of_array_with_no_format(value, name, error)
    except BufferError:
        if not hasattr(value, "__dlpack__"):
            raise
        # JAX has no buffer of bfloat16, and only a buffer says that it is immutable.
        memory = _of_tensor(_dlpack.by_method(value, name), name)
        memory.is_read_only = True
        return memory
    return _of_buffer(view, name)


def is_on_host(value: Any, name: str) -> bool:
    """False for what is known to be on a device. Pinned and managed memory are on both."""
    if is_torch_tensor(value):
        return bool(value.is_cpu)
    if hasattr(value, "__cuda_array_interface__"):
        try:
            memoryview(value).release()
        except (TypeError, BufferError):
            return False
        return True
    if hasattr(value, "__dlpack__") or _dlpack.exporter_of(type(value)):
        if is_cuda_buffer(value):
            return bool(value.is_host_accessible)
        memory = describe(value, name)
        return memory is not None and not memory.is_on_device
    return not is_device_pointer(value)


def behind(pointer: Any) -> Memory:
    """What a ctypes pointer leads to. It has a size only if ctypes holds its target."""
    address = ctypes.c_size_t.from_buffer(pointer).value
    memory = Memory(address, pointer)
    for target in held_by(pointer):
        if isinstance(target, bytes) and isinstance(pointer, ctypes.c_char_p):
            memory.size, memory.is_read_only = len(target) + 1, True
        elif _lies_in(target, address):
            memory = _pointed_to(address, target)
    return as_cast(memory, pointer)


def held_by(value: Any) -> list[Any]:
    """What ctypes itself keeps alive for one of its objects."""
    held = value._objects
    return list(held.values()) if isinstance(held, dict) else [held]


def held_around(pointer: Any, address: int) -> Any:
    """The ctypes object that a pointer was made from, if an address lies in it."""
    return next((each for each in held_by(pointer) if _lies_in(each, address)), None)


def as_cast(memory: Memory, pointer: Any) -> Memory:
    """The same bytes. The pointer's type is the caller's word on what the items are."""
    cast = Memory(memory.address, memory.owner)
    cast.size = memory.size
    cast.is_read_only, cast.is_on_device = memory.is_read_only, memory.is_on_device
    if isinstance(pointer, ctypes._Pointer):
        _set_items(cast, pointer._type_)
    return cast


def _lies_in(target: Any, address: int) -> bool:
    if not isinstance(target, CTYPES_DATA):
        return False
    return 0 <= address - ctypes.addressof(target) < ctypes.sizeof(target)


def _pointed_to(address: int, target: Any) -> Memory:
    """A pointer to an element may run to the end of its array."""
    start = ctypes.addressof(target)
    room = vars(target).get("_room_")
    if room is not None:
        room = max(room, ctypes.sizeof(target))  # `ctypes.resize` may have grown it.
    elif isinstance(target._b_base_, ctypes.Array):
        array = target._b_base_
        room = ctypes.addressof(array) + ctypes.sizeof(array) - start
    elif target._b_needsfree_ or isinstance(target._b_base_, RECORDS):
        room = ctypes.sizeof(target)
    memory = _of_ctypes(target, address - start, room)
    if room is None and memory.item_size == 1:
        # A byte that was laid over other memory, only to get at its address.
        memory.kind = ""
    return memory


def _of_ctypes(value: Any, offset: int, room: int | None) -> Memory:
    memory = Memory(ctypes.addressof(value) + offset, value)
    if room is not None:
        memory.size = room - offset if 0 <= offset <= room else 0
    # A view of a const record has a loan that says so.
    memory.is_read_only = getattr(vars(value).get("_loan_"), "is_const", False)
    _set_items(memory, type(value))
    return memory


def _shape(kind: Any) -> tuple[int, ...]:
    if issubclass(kind, ctypes.Array):
        return (kind._length_, *_shape(kind._type_))
    return ()


def _set_items(memory: Memory, kind: Any) -> None:
    while issubclass(kind, ctypes.Array):
        kind = kind._type_
    memory.item_size = ctypes.sizeof(kind)
    if issubclass(kind, RECORDS):
        memory.kind, memory.record = "V", kind
    elif issubclass(kind, ctypes._SimpleCData):
        _set_format(memory, memoryview(kind()).format)
    else:
        memory.kind = "u"  # pointers


def _set_format(memory: Memory, format: str) -> None:
    """From a format of the `struct` module, as PEP 3118 extends those."""
    code = format.lstrip("@=<>!^0123456789")
    memory.kind = FORMAT_KINDS.get(code) or FORMAT_KINDS.get(code[:1], "V")
    if code.startswith("T") and "O" in _MEMBER_NAME.sub("", code):
        memory.kind = "O"
    # A string of fixed width is that many characters.
    memory.item_size = _CHARACTER_SIZES.get(code, memory.item_size)
    memory.is_native_order = not format.startswith(_FOREIGN_ORDER)


def _of_buffer(view: memoryview, name: str) -> Memory:
    if not view.contiguous:
        raise ValueError(f"{name} is not contiguous")
    memory = Memory(address_of(view), view)
    memory.size, memory.item_size, memory.shape = (
        view.nbytes,
        view.itemsize,
        view.shape or (),
    )
    memory.is_read_only, memory.is_row_major = view.readonly, view.c_contiguous
    _set_format(memory, view.format)
    if memory.kind == "V" and isinstance(view.obj, CTYPES_DATA):
        _set_items(memory, type(view.obj))
    return memory


def _of_device_array(array: Any, interface: Any, name: str) -> Memory:
    address, is_read_only = interface["data"]
    memory = Memory(uint64(address, name), array)
    memory.is_on_device, memory.is_read_only = True, bool(is_read_only)
    if "shape" not in interface or "typestr" not in interface:
        return memory
    if interface.get("mask") is not None:
        raise TypeError(f"{name} is masked, and C would not see the mask")
    typestr = interface["typestr"]
    order, kind, digits = typestr[0], typestr[1], typestr[2:].partition("[")[0]
    memory.kind, memory.item_size = _DEVICE_KINDS.get(kind, kind), int(digits or 8)
    memory.is_native_order = order not in _FOREIGN_ORDER
    memory.shape = tuple(interface["shape"])
    memory.size = memory.item_size * prod(memory.shape)
    if interface.get("strides") and memory.size:
        _set_order(memory, interface["strides"], memory.item_size, name)
    return memory


def _set_order(memory: Memory, strides: Any, step: int, name: str) -> None:
    """`step` is the stride from one item to the next."""
    axes = [(s, n) for s, n in zip(strides, memory.shape, strict=True) if n > 1]
    for stride, length in sorted(axes):
        if stride != step:
            raise ValueError(f"{name} is not contiguous")
        step *= length
    memory.is_row_major = axes == sorted(axes, reverse=True)


def _of_array_with_no_format(array: Any, name: str, error: ValueError) -> Memory:
    """NumPy has no buffer of a data type that was added to it, such as bfloat16."""
    interface = getattr(array, "__array_interface__", None)
    if interface is None or interface["typestr"][1] not in "Vf" or array.dtype.names:
        raise ValueError(f"{name} has no buffer: {error}") from None
    memory = _of_device_array(array, interface, name)
    memory.is_on_device, memory.kind = False, "V"
    return memory


def _of_no_buffer(value: Any, name: str) -> Memory | None:
    if not hasattr(value, "__dlpack__"):
        return None
    if not is_cuda_buffer(value):
        return _of_tensor(_dlpack.by_method(value, name), name)
    if getattr(value, "is_closed", False):
        raise ValueError(f"{name} was used after it was closed")
    memory = Memory(int(value.handle or 0), value)
    memory.size, memory.is_on_device = value.size if memory.address else 0, True
    return memory


def _of_tensor(exported: _dlpack.Exported, name: str) -> Memory:
    tensor = exported.tensor
    device, bits = tensor.device_type, tensor.bits * tensor.lanes
    if device not in _dlpack.HOST_DEVICES + _dlpack.OTHER_DEVICES:
        raise TypeError(f"{name} is on DLPack device {device}, which has no addresses")
    if bits % 8 or not bits:
        raise TypeError(f"{name} has items of {bits} bits, which are no whole bytes")
    memory = Memory(tensor.data + tensor.byte_offset, exported)
    memory.is_on_device = device not in _dlpack.HOST_DEVICES
    memory.is_read_only = exported.is_read_only
    memory.kind = TENSOR_KINDS.get(tensor.code, "V") if tensor.lanes == 1 else "V"
    memory.item_size, memory.shape = bits // 8, tuple(tensor.shape[: tensor.ndim])
    if min(memory.shape, default=0) < 0:
        raise ValueError(f"{name} has no definite shape")
    memory.size = memory.item_size * prod(memory.shape)
    if memory.size and not tensor.data:
        raise ValueError(f"{name} is a tensor with no memory")
    if tensor.strides and memory.size:
        _set_order(memory, tensor.strides[: tensor.ndim], 1, name)
    return memory


class _PyBuffer(ctypes.Structure):
    """`Py_buffer`, which is part of Python's stable ABI."""

    _fields_ = (
        *((name, ctypes.c_size_t) for name in ("buf", "obj", "len", "itemsize")),
        *((name, ctypes.c_int) for name in ("readonly", "ndim")),
        ("pointers", ctypes.c_void_p * 5),
    )


_get_buffer = ctypes.PYFUNCTYPE(
    ctypes.c_int, ctypes.py_object, ctypes.POINTER(_PyBuffer), ctypes.c_int
)(("PyObject_GetBuffer", ctypes.pythonapi))
_release_buffer = ctypes.PYFUNCTYPE(None, ctypes.POINTER(_PyBuffer))(
    ("PyBuffer_Release", ctypes.pythonapi)
)


def address_of(view: memoryview) -> int:
    if view.c_contiguous and view.nbytes and not view.readonly:
        return ctypes.addressof(ctypes.c_char.from_buffer(view))
    # ctypes has no other way to the address of a read-only buffer.
    buffer = _PyBuffer()
    _get_buffer(view, buffer, _ANY_CONTIGUOUS)
    address: int = buffer.buf
    _release_buffer(buffer)
    return address
