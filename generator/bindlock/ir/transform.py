"""Rewrite the types throughout an API."""

from collections.abc import Callable
from dataclasses import replace

from bindlock.ir.declarations import Constant, Declaration, Function, Record, Typedef, Variable
from bindlock.ir.types import Array, Pointer, Qualified, Signature, Type


def map_type(type: Type, change: Callable[[Type], Type]) -> Type:
    """Apply `change` to every part of a type, innermost first."""
    match type:
        case Pointer(pointee):
            type = Pointer(map_type(pointee, change))
        case Array(element, length):
            type = Array(map_type(element, change), length)
        case Qualified(inner, qualifiers):
            type = Qualified(map_type(inner, change), qualifiers)
        case Signature():
            type = map_signature(type, change)
    return change(type)


def map_signature(signature: Signature, change: Callable[[Type], Type]) -> Signature:
    parameters = tuple(replace(p, type=map_type(p.type, change)) for p in signature.parameters)
    return replace(signature, result=map_type(signature.result, change), parameters=parameters)


def map_declaration(declaration: Declaration, change: Callable[[Type], Type]) -> Declaration:
    match declaration:
        case Function():
            return replace(declaration, signature=map_signature(declaration.signature, change))
        case Variable() | Typedef() | Constant():
            return replace(declaration, type=map_type(declaration.type, change))
        case Record(fields=tuple(fields)):
            return replace(declaration, fields=tuple(replace(f, type=map_type(f.type, change)) for f in fields))
    return declaration
