"""What no protocol says of NumPy, torch and cuda-python. None of them is imported."""

from __future__ import annotations

import sys
from typing import Any

# A torch tensor that has no memory gives its offset for an address, and no offset is this
# large. On a Mac, one on the GPU gives something else that is no address.
SURELY_AN_ADDRESS = 1 << (62 if sys.platform == "darwin" else 40)


def loaded(module: str, name: str) -> Any:
    """A class, or None if the program has not imported its module."""
    return getattr(sys.modules.get(module), name, None)


def is_torch_tensor(value: object) -> bool:
    tensor = loaded("torch", "Tensor")
    return isinstance(tensor, type) and isinstance(value, tensor)


def is_lazy_view(value: Any) -> bool:
    """torch can conjugate or negate a tensor with a flag, and leave its memory as it was."""
    return bool(value.is_conj() or value.is_neg())


def is_nested_in_one_block(tensor: Any) -> bool:
    """A nested tensor of the strided layout, which by its class is any other tensor."""
    is_nested = getattr(tensor, "is_nested", False)
    return is_nested and tensor.layout is loaded("torch", "strided")


def has_memory(tensor: Any, address: int) -> bool:
    """For a torch tensor whose address is not sure to be one."""
    if sys.platform == "darwin" and not tensor.is_cpu:
        return False
    offset = tensor.storage_offset()
    return bool(address != (offset and offset * tensor.element_size()))


def lacks_storage(value: Any) -> bool:
    """A torch tensor keeps its shape when its storage is freed or shrunk, or is never made."""
    if not value.numel():
        return False
    end = (value.storage_offset() + value.numel()) * value.element_size()
    start = value.data_ptr() - value.storage_offset() * value.element_size()
    return not start or end > value.untyped_storage().nbytes()


def is_device_pointer(value: object) -> bool:
    """cuda.bindings' address has `__int__`, as a float does, and no `__index__`."""
    return type(value).__name__ in ("CUdeviceptr", "CUdeviceptr_v2")


def is_cuda_buffer(value: object) -> bool:
    """cuda.core's buffer is untyped, though through DLPack it says that it holds int8."""
    return any(
        kind.__name__ == "Buffer" and kind.__module__.startswith("cuda.core")
        for kind in type(value).__mro__
    )
