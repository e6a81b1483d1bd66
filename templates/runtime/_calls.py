"""Call C with every pointer as a plain address, which is what the Python layer has."""

from __future__ import annotations

import ctypes
from _ctypes import CFuncPtr
from ctypes import CFUNCTYPE, c_void_p
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

from ._library import library
from ._objects import Handle, members, require_open

_WIDE: Any = ctypes.c_int32 if ctypes.sizeof(ctypes.c_wchar) == 4 else ctypes.c_uint16
_PLAIN = {
    ctypes.c_char: ctypes.c_byte,
    ctypes.c_wchar: _WIDE,
    ctypes.c_char_p: c_void_p,
    ctypes.c_wchar_p: c_void_p,
}


def _plain(kind: Any) -> Any:
    if kind and issubclass(kind, (ctypes._Pointer, CFuncPtr)):
        return c_void_p
    return _PLAIN.get(kind, kind)


def prototype(restype: Any, argtypes: Any) -> Any:
    return CFUNCTYPE(_plain(restype), *map(_plain, argtypes))


def by_address(module: Any) -> Any:
    """The functions of `pkg.c`, each found on its first call."""

    def first_call(name: str, *arguments: object) -> object:
        declared = module._functions[name]
        address = library.address(declared.symbol, name)
        function = prototype(declared.restype, declared.argtypes)(address)
        setattr(functions, name, function)
        return function(*arguments)

    names = module._functions
    functions = SimpleNamespace(**{name: partial(first_call, name) for name in names})
    return functions


@cache
def _slot(table: Any, name: str) -> tuple[int, Any]:
    kind = next(member[1] for member in members(table) if member[0] == name)
    return getattr(table, name).offset, prototype(kind._restype_, kind._argtypes_)


def slot(handle: Handle, table: Any, name: str) -> Any:
    """The function in one slot of a table."""
    require_open(handle)
    if not handle:
        raise ValueError(f"{handle!r} is null")
    offset, function = _slot(table, name)
    address = c_void_p.from_address(handle + offset).value
    if not address:
        raise NotImplementedError(f"{type(handle).__name__}.{name} is a null pointer")
    return function(address)
