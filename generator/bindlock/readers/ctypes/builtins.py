"""Stand-ins for the built-in functions, and for the parts of the standard library that shape a binding."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from bindlock.readers.ctypes import operators
from bindlock.readers.ctypes.expressions import truth
from bindlock.readers.ctypes.foreign import Foreign
from bindlock.readers.ctypes.operators import CONTAINERS, PLAIN, run_time
from bindlock.readers.ctypes.statements import AUTO
from bindlock.readers.ctypes.values import (
    MISSING,
    Bound,
    Builtin,
    Class,
    Function,
    Instance,
    Module,
    Opaque,
    Scope,
    Super,
    Value,
)

if TYPE_CHECKING:
    from bindlock.readers.ctypes.evaluator import Evaluator

_TYPES: dict[str, type] = {each.__name__: each for each in (int, float, str, bytes, bool, list, tuple, dict, set)}


def builtins_named(functions: dict[str, Callable[..., Value]]) -> dict[str, Value]:
    return {name: Builtin(name, call) for name, call in functions.items()}


def _of_kind(kind: str) -> Callable[..., Value]:
    def mark(function: Value, *_: Value) -> Value:
        if isinstance(function, Function):
            function.kind = kind
        return function

    return mark


def _unchanged(function: Value = None, **_: Value) -> Value:
    """A decorator that changes nothing here, used with or without arguments."""
    return function if isinstance(function, Function | Class) else Builtin("decorator", lambda function: function)


def _is_instance(value: Value, kinds: Value) -> Value:
    kinds = kinds if isinstance(kinds, tuple) else (kinds,)
    if isinstance(value, Instance) and all(isinstance(kind, Class) for kind in kinds):
        return any(kind in value.of.lineage() for kind in kinds)
    if isinstance(value, Opaque) or not all(isinstance(kind, Builtin) and kind.name in _TYPES for kind in kinds):
        return run_time()
    return isinstance(value, tuple(_TYPES[kind.name] for kind in kinds))


def python_builtins(evaluator: Evaluator) -> dict[str, Value]:
    objects = evaluator.objects

    def items(value: Value) -> list[Value]:
        found = objects.items(value)
        if found is None or getattr(value, "is_uncertain", False):
            raise ValueError
        return found

    def plain(function: Callable[..., Value]) -> Callable[..., Value]:
        return lambda *values: function(*values) if all(isinstance(each, PLAIN) for each in values) else run_time()

    def over_plain(function: Callable[..., Value]) -> Callable[..., Value]:
        def call(*values: Value) -> Value:
            found = items(values[0]) if len(values) == 1 else values
            return function(found) if all(isinstance(each, PLAIN) for each in found) else run_time()

        return call

    def has_attribute(value: Value, name: Value) -> Value:
        found = objects.get(value, name, default=run_time)
        return run_time() if isinstance(found, Foreign | Opaque) else found is not run_time

    def make_dict(source: Value = (), /, **keywords: Value) -> Value:
        found: dict[Value, Value] = {}
        for key, value in items(list(source.items()) if isinstance(source, dict) else source):
            evaluator.store_item(found, key, value)
        return found | keywords

    def make_type(name: Value, bases: Value = None, names: Value = None) -> Value:
        if not (isinstance(name, str) and isinstance(names, dict)):
            return name.of if isinstance(name, Instance) else run_time()
        return objects.define(
            Class(name, items(bases), Scope(dict(names), None, evaluator.scope.module, True), evaluator.location)
        )

    def make_super(*arguments: Value) -> Value:
        frame = evaluator.frame
        return (
            Super(*arguments[::-1])
            if arguments
            else Super(frame.first_argument, frame.function.owner if frame.function else None)
        )

    def ordered(values: Value, **_: Value) -> Value:
        """Order matters only where it is plain."""
        found = items(values)
        return sorted(found) if all(isinstance(each, PLAIN) for each in found) else found

    def truths(values: Value) -> list[bool | None]:
        return [truth(each) for each in items(values)]

    return builtins_named(
        {
            **{
                name: plain(each)
                for name, each in (("abs", abs), ("chr", chr), ("ord", ord), ("hex", hex), ("int", int))
            },
            **{name: plain(each) for name, each in (("float", float), ("str", str), ("repr", repr), ("range", range))},
            **{name: over_plain(each) for name, each in (("min", min), ("max", max), ("sum", sum))},
            **{kind: _of_kind(kind) for kind in ("staticmethod", "classmethod", "property")},
            **dict.fromkeys(("list", "set", "frozenset", "iter"), lambda values=(): items(values)),
            "bytes": lambda text, *_: text.encode() if isinstance(text, str) else run_time(),
            "bool": lambda value: run_time() if truth(value) is None else truth(value),
            "tuple": lambda values=(): tuple(items(values)),
            "dict": make_dict,
            "len": lambda value: len(value) if isinstance(value, (str, bytes, *CONTAINERS)) else run_time(),
            "enumerate": lambda values, start=0: list(enumerate(items(values), start)),
            "zip": lambda *values, **_: list(zip(*map(items, values), strict=False)),
            "map": lambda function, values: [objects.call(function, [each], {}) for each in items(values)],
            "reversed": lambda values: items(values)[::-1],
            "sorted": ordered,
            "any": lambda values: True in truths(values) or (run_time() if None in truths(values) else False),
            "all": lambda values: False not in truths(values) and (run_time() if None in truths(values) else True),
            "format": lambda value, specification="": operators.formatted(value, specification),
            "isinstance": _is_instance,
            "getattr": lambda value, name, default=MISSING: objects.get(value, name, default),
            "setattr": objects.set,
            "hasattr": has_attribute,
            "globals": lambda: evaluator.scope.module.scope.names,
            "locals": lambda: evaluator.scope.names,
            "vars": lambda value=MISSING: evaluator.scope.names if value is MISSING else objects.get(value, "__dict__"),
            "type": make_type,
            "super": make_super,
            **dict.fromkeys(
                ("exec", "eval"),
                lambda *_: evaluator.give_up("code in a string is not read", evaluator.location),
            ),
        }
    ) | {"object": Builtin("object")}


def standard_modules(evaluator: Evaluator) -> dict[str, Module]:
    objects, target = evaluator.objects, evaluator.binding.types.target
    platform, system = {"linux": ("linux", "Linux"), "macos": ("darwin", "Darwin"), "windows": ("win32", "Windows")}[
        target.system
    ]

    def new_class(name: Value, bases: list[Value], names: dict[str, Value], fields: list[str] | None = None) -> Class:
        scope = Scope(names, None, evaluator.scope.module, is_class=True)
        return objects.define(
            Class(str(name) if isinstance(name, str) else "?", bases, scope, evaluator.location, fields)
        )

    def named_tuple(name: Value, fields: Value, defaults: Value = (), **_: Value) -> Value:
        listed = fields.replace(",", " ").split() if isinstance(fields, str) else objects.items(fields) or []
        names = [each if isinstance(each, str) else each[0] for each in listed]
        return new_class(name, [], dict(zip(names[::-1], (objects.items(defaults) or [])[::-1], strict=False)), names)

    def dataclass(cls: Value = None, **_: Value) -> Value:
        if not isinstance(cls, Class):
            return Builtin("dataclass", dataclass)
        cls.fields = list(dict.fromkeys([*(cls.fields or ()), *cls.scope.names.get("__annotations__", ())]))
        return cls

    def field(default: Value = None, default_factory: Value = None, **_: Value) -> Value:
        return objects.call(default_factory, [], {}) if default_factory else default

    def enum(name: Value, members: Value, start: int = 1, **_: Value) -> Value:
        listed = members.replace(",", " ").split() if isinstance(members, str) else members
        pairs = list(listed.items()) if isinstance(listed, dict) else objects.items(listed) or []
        names = dict((each, n) if isinstance(each, str) else each for n, each in enumerate(pairs, start))
        return new_class(name, [Builtin("Enum")], names)

    flag = new_class("Flag", [Builtin("Enum"), Builtin("Flag")], {})
    version = sys.version_info[:3]
    modules: dict[str, dict[str, Value]] = {
        "sys": {"platform": platform, "maxsize": 2**63 - 1, "byteorder": "little", "hexversion": sys.hexversion}
        | {"version_info": version, "modules": Opaque("sys.modules is only known at run time")},
        "os": {"name": "nt" if platform == "win32" else "posix"},
        "platform": builtins_named(
            {
                "system": lambda: system,
                "machine": lambda: target.name.partition("-")[0],
                "architecture": lambda: ("64bit", ""),
            }
        ),
        "struct": builtins_named(
            {"calcsize": lambda format: {"P": 8, "l": target.long_size, "L": target.long_size}[format]}
        ),
        "six": {"PY2": False, "PY3": True},
        "typing": {"TYPE_CHECKING": False}
        | builtins_named({"NamedTuple": named_tuple, "cast": lambda _, value: value, "NewType": lambda _, value: value})
        | builtins_named({"get_type_hints": lambda value, *_: objects.get(value, "__annotations__")}),
        "collections": builtins_named({"namedtuple": named_tuple})
        | {"OrderedDict": python_builtins(evaluator)["dict"]},
        "dataclasses": builtins_named({"dataclass": dataclass, "field": field}),
        "types": builtins_named({"SimpleNamespace": lambda **names: Instance(flag, names)}),
        "enum": {**dict.fromkeys(("Enum", "IntEnum"), Builtin("Enum", enum)), "Flag": flag, "IntFlag": flag}
        | builtins_named({"auto": lambda: AUTO, "unique": _unchanged}),
        "functools": builtins_named(
            {
                "partial": lambda function, *arguments, **keywords: Bound(function, arguments, keywords),
                "wraps": lambda _: Builtin("wraps", lambda function: function),
                "cached_property": _of_kind("property"),
                "cache": _unchanged,
                "lru_cache": _unchanged,
            }
        ),
        "itertools": builtins_named(
            {"chain": lambda *parts: [item for part in parts for item in objects.items(part) or [run_time()]]}
        ),
    }
    return {name: Module(name, names=names) for name, names in modules.items()}
