"""Reduce a declaration to what compiled code depends on, so that two can be tested for equality."""

from bindlock.ir.api import Api, Types
from bindlock.ir.declarations import (
    Alias,
    Constant,
    Declaration,
    Enum,
    Function,
    Initializer,
    Record,
    Typedef,
    Variable,
)
from bindlock.ir.types import Array, Pointer, Scalar, Signature, Type


def shapes(api: Api) -> dict[str, object]:
    """The shape of each declaration and each enumerator."""
    found = {declaration.name: _declaration(api.types, declaration) for declaration in api.declarations}
    return found | {name: member.value for name, (_, member) in api.enumerators.items()}


def _declaration(types: Types, declaration: Declaration) -> object:
    match declaration:
        case Function(signature=type) | Variable(type=type):
            return declaration.symbol, _type(types, type)
        case Typedef(type=type) | Enum(type=type):
            return _type(types, type)
        case Record():
            members = [(f.name, f.position, f.width, _type(types, f.type)) for f in types.members(declaration)]
            return declaration.size, declaration.align, members
        case Constant(value=value):
            return repr(value) if not isinstance(value, int) else value
        case Alias(target=target):
            return target
        case Initializer(values=values):
            return values


def _type(types: Types, type: Type, within_callback: bool = False) -> object:
    """A record, or a callback's callback, is compared under its own name."""
    resolved = types.resolve(type)
    if info := types.info(resolved):
        # Plain char, and an enum, may be signed on one target and not on another, at no cost.
        is_either = resolved in (Scalar("char"), Scalar("wchar_t")) or types.enum(resolved)
        return "va_list" if info.kind == "va_list" else (info.kind, info.size, None if is_either else info.signed)
    match resolved:
        case Pointer(pointee):
            return "*", _type(types, pointee, within_callback)
        case Array(element, length):
            return length, _type(types, element, within_callback)
        case Signature(result, parameters, variadic):
            if within_callback and resolved is not type:
                return "callback"
            return [_type(types, each, True) for each in (result, *(p.type for p in parameters))], variadic
    return "record" if types.record(resolved) else "void"
