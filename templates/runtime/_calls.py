"""Call C with every pointer as a plain address, which is what the Python layer has."""

from __future__ import annotations

import ctypes
from ctypes import CFUNCTYPE, c_void_p
from functools import cache, lru_cache, partial
from operator import index
from types import ModuleType
from typing import Any

from ._aggregates import fields_of
from ._handles import Handle, Using, require_open
from ._library import library
from ._memory import FUNCTION
from ._numbers import WideNumber

_PLAIN = {
    ctypes.c_char: ctypes.c_byte,
    ctypes.c_wchar: WideNumber,
    ctypes.c_char_p: c_void_p,
    ctypes.c_wchar_p: c_void_p,
}


def plain_type(kind: Any) -> Any:
    if kind and issubclass(kind, (ctypes._Pointer, FUNCTION)):
        return c_void_p
    return _PLAIN.get(kind, kind)


def prototype(restype: Any, argtypes: Any) -> Any:
    return CFUNCTYPE(plain_type(restype), *map(plain_type, argtypes))


class _Int:
    """ctypes passes a Python integer as a C `int`, if no ctypes type comes between."""

    from_param = index


def _quickest(kind: Any) -> Any:
    """What passes an integer, already checked, as its own type would and sooner."""
    if getattr(kind, "_type_", None) not in ("i", "I", "l", "L", "q", "Q"):
        return kind
    if ctypes.sizeof(kind) == ctypes.sizeof(ctypes.c_int):
        return _Int
    return c_void_p if ctypes.sizeof(kind) == ctypes.sizeof(c_void_p) else kind


def _caller(restype: Any, argtypes: Any) -> Any:
    return CFUNCTYPE(
        plain_type(restype), *(_quickest(plain_type(kind)) for kind in argtypes)
    )


def by_address(module: Any) -> Any:
    """The functions of `pkg.c`, each found on its first call."""

    def first_call(name: str, *arguments: object) -> object:
        declared = module._functions[name]
        address = library.address(declared.symbol, name)
        function = _caller(declared.restype, declared.argtypes)(address)
        setattr(functions, name, function)
        return function(*arguments)

    # Python finds a module's attributes sooner than another object's.
    functions = ModuleType(module.__name__)
    vars(functions).update(
        {name: partial(first_call, name) for name in module._functions}
    )
    return functions


@cache
def _slot(table: Any, name: str) -> tuple[int, Any]:
    kind = fields_of(table)[name]
    return getattr(table, name).offset, _caller(kind._restype_, kind._argtypes_)


@lru_cache(maxsize=1024)
def _function_at(kind: Any, address: int) -> Any:
    return kind(address)


def _require_record(handle: Handle) -> None:
    require_open(handle)
    if not handle:
        raise ValueError(f"{handle!r} is null")


def slot(handle: Handle, name: str) -> Any:
    """The function in one slot of a table. Call it while `Using` the handle."""
    _require_record(handle)
    offset, kind = _slot(handle._pointee_, name)
    address = c_void_p.from_address(handle + offset).value
    if not address:
        raise NotImplementedError(f"{type(handle).__name__}.{name} is a null pointer")
    return _function_at(kind, address)


def member_of(handle: Handle, name: str) -> Any:
    """A number or an address in the record that a handle points to."""
    with Using(handle):
        _require_record(handle)
        table = handle._pointee_
        kind = fields_of(table)[name]
        if plain_type(kind) is kind:
            return getattr(table.from_address(handle), name) or 0
        return (
            plain_type(kind).from_address(handle + getattr(table, name).offset).value
            or 0
        )
