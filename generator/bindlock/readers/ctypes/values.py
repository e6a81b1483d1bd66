"""The values of the evaluator. Numbers, strings and containers are Python's own; these are the rest."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from bindlock.diagnostics import Location
from bindlock.ir.types import Type

Value: TypeAlias = Any
MISSING: Value = object()


class Exhausted(Exception):
    """The evaluation ran past its limit of steps."""


class Opaque:
    """A value that is only known at run time. It may yet turn out to be a library, or a function of one."""

    __slots__ = ("attributes", "called_at", "name", "owner", "reason")

    def __init__(self, reason: str, owner: Opaque | None = None, name: str | None = None) -> None:
        self.reason, self.owner, self.name = reason, owner, name
        self.attributes: dict[str, Value] = {}
        self.called_at: Location | None = None

    @property
    def path(self) -> str:
        return f"{self.owner.path}.{self.name}" if self.owner else self.name or ""

    def child(self, name: str) -> Value:
        if name not in self.attributes:
            # An endless chain of attributes has no use, and a deep one would overflow `path`.
            self.attributes[name] = Opaque(self.reason, self if self.path.count(".") < 8 else None, name)
        return self.attributes[name]


class Row(tuple[Value, ...]):
    """A tuple that knows where it was written."""

    location: Location


class Listing(list[Value]):
    """A list that knows where it was written, and whether it grew under a condition that is not known."""

    location: Location
    is_uncertain = False


@dataclass(eq=False)
class Scope:
    names: dict[str, Value]
    parent: Scope | None
    module: Module
    is_class: bool = False
    lines: dict[str, int] = field(default_factory=dict)
    outer_names: dict[str, Scope] = field(default_factory=dict)


class Module:
    """A module with no `path` stands for one of the standard library's."""

    def __init__(
        self, name: str, path: Path | None = None, file: str = "", names: dict[str, Value] | None = None
    ) -> None:
        self.name, self.path, self.file = name, path, file
        self.scope = Scope(names or {}, None, self)
        self.imported: set[str] = set()


@dataclass(eq=False)
class Function:
    """`kind` is function, method, staticmethod, classmethod or property."""

    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    scope: Scope
    defaults: dict[str, Value]
    kind: str = "method"
    owner: Class | None = None
    attributes: dict[str, Value] = field(default_factory=dict)
    is_running: int = 0
    blind_result: Value = MISSING
    last_results: list[Value] = field(default_factory=list)


@dataclass(eq=False)
class Bound:
    """A callable with its first arguments given: a method, or a `functools.partial`."""

    function: Value
    arguments: tuple[Value, ...]
    keywords: dict[str, Value] = field(default_factory=dict)


@dataclass(eq=False)
class Builtin:
    """Something that the evaluator itself provides."""

    name: str
    call: Callable[..., Value] | None = None
    attributes: dict[str, Value] = field(default_factory=dict)


@dataclass(eq=False)
class Class:
    """`fields` are the parameters of a dataclass or a named tuple. `ctype` is set for a subclass of a ctypes type."""

    name: str
    bases: list[Value]
    scope: Scope
    location: Location
    fields: list[str] | None = None
    ctype: Type | None = None
    instance: Instance | None = None

    def lineage(self) -> list[Value]:
        found: dict[int, Value] = {id(self): self}
        for base in self.bases:
            found |= {id(each): each for each in (base.lineage() if isinstance(base, Class) else [base])}
        return list(found.values())

    def lookup(self, name: str, after: Class | None = None) -> Value:
        classes = [each for each in self.lineage() if isinstance(each, Class)]
        rest = classes[classes.index(after) + 1 :] if after in classes else classes
        return next((each.scope.names[name] for each in rest if name in each.scope.names), MISSING)

    def derives_from(self, *names: str) -> bool:
        return any(isinstance(each, Builtin) and each.name in names for each in self.lineage())


@dataclass(eq=False)
class Instance:
    of: Class
    attributes: dict[str, Value] = field(default_factory=dict)
    location: Location | None = None


@dataclass(eq=False)
class Super:
    of: Value
    after: Class | None


@dataclass(frozen=True)
class CType:
    type: Type


@dataclass(eq=False)
class CValue:
    """An instance of a ctypes type."""

    type: Type
    value: Value = None


@dataclass(eq=False)
class Library:
    name: str
    attributes: dict[str, Value] = field(default_factory=dict)


def describe(value: Value) -> str:
    """Why a value is of no use as a type or a name."""
    return value.reason if isinstance(value, Opaque) else "it is not a ctypes type that can be followed"
