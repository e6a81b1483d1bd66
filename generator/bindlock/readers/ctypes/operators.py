"""Python's operators and methods on plain values, with bounds on what they can make."""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

from bindlock import limits
from bindlock.readers.ctypes.values import Opaque, Value

TOO_LARGE = f"a value goes past the size limit of {limits.VALUE_SIZE}"
PLAIN = (int, float, str, bytes, type(None))
CONTAINERS = (list, tuple, dict, set, frozenset, range)
_INTEGER_BITS = 4096
_WIDE_FORMAT = re.compile(r"\d{5}|\*|\{[^}]*\{|\{[^}:]*[.\[]")

BINARY: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.BitXor: operator.xor,
}
COMPARISONS: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda a, b: a in b,
    ast.NotIn: lambda a, b: a not in b,
}
UNARY: dict[type[ast.AST], Callable[[Any], Any]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
}
_TEXT_METHODS = frozenset(
    "capitalize count decode encode endswith find format index isalpha isdigit isidentifier islower isupper join lower "
    "lstrip partition removeprefix removesuffix replace rfind rpartition rsplit rstrip split splitlines startswith "
    "strip title upper".split()
)
_CONTAINER_METHODS = frozenset(
    "add append clear copy count discard extend get index insert items keys pop remove reverse setdefault "
    "update values".split()
)


def run_time(what: str = "it") -> Opaque:
    return Opaque(f"{what} is only known at run time")


def weight(value: Value) -> int:
    """How much hashing or comparing it would cost. Sharing can make that vast, so the count stops at the limit."""
    total, pending = 0, [(value, 0)]
    while pending and total <= limits.VALUE_SIZE // 10:
        value, depth = pending.pop()
        total += 1 if depth < limits.NESTING else limits.VALUE_SIZE
        if isinstance(value, dict):
            pending += [(item, depth + 1) for item in value.items()]
        elif isinstance(value, list | tuple | set | frozenset):
            pending += [(item, depth + 1) for item in value]
        elif isinstance(value, str | bytes):
            total += len(value) // 64
    return total + len(pending)


def is_small(value: Value) -> bool:
    return isinstance(value, PLAIN) or weight(value) <= limits.VALUE_SIZE // 100


def is_known(value: Value) -> bool:
    """Whether a small value holds nothing opaque."""
    if isinstance(value, list | tuple | set | frozenset):
        return all(map(is_known, value))
    return not isinstance(value, Opaque)


def is_printable(value: Value) -> bool:
    return isinstance(value, PLAIN) or (
        isinstance(value, tuple) and len(value) < 100 and all(isinstance(v, PLAIN) for v in value)
    )


def bounded(value: Value) -> Value:
    if isinstance(value, int):
        return value if value.bit_length() <= _INTEGER_BITS else Opaque(TOO_LARGE)
    if isinstance(value, str | bytes | list | tuple | dict | set) and len(value) > limits.VALUE_SIZE:
        return Opaque(TOO_LARGE)
    return run_time() if isinstance(value, complex) else value


def attempt(function: Callable[..., Value], /, *arguments: Value, **keywords: Value) -> Value:
    """What would raise at run time is merely not known here."""
    try:
        return bounded(function(*arguments, **keywords))
    except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError, RecursionError):
        return run_time()


def binary(op: type[ast.AST], left: Value, right: Value) -> Value:
    for operand in (left, right):
        if not isinstance(operand, PLAIN + CONTAINERS):
            return Opaque(operand.reason) if isinstance(operand, Opaque) else run_time()
    if op is ast.Mult:
        count, items = (left, right) if isinstance(left, int) else (right, left)
        if (
            isinstance(count, int)
            and isinstance(items, str | bytes | list | tuple)
            and count * len(items) > limits.VALUE_SIZE
        ):
            return Opaque(TOO_LARGE)
    elif op in (ast.Pow, ast.LShift) and isinstance(left, int) and isinstance(right, int):
        if right * (left.bit_length() if op is ast.Pow else 1) > _INTEGER_BITS:
            return Opaque(TOO_LARGE)
    elif op is ast.Mod and isinstance(left, str | bytes):
        arguments = tuple(right.values()) if isinstance(right, dict) else right
        if not _can_format(str(left), arguments if isinstance(arguments, tuple) else (arguments,)):
            return run_time()
    return attempt(BINARY[op], left, right) if op in BINARY else run_time()


def _can_format(template: str, arguments: tuple[Value, ...]) -> bool:
    if _WIDE_FORMAT.search(template) or not all(isinstance(each, PLAIN) for each in arguments):
        return False
    longest = max((len(each) for each in arguments if isinstance(each, str | bytes)), default=0)
    return (template.count("%") + template.count("{")) * max(longest, 10_000) <= 10 * limits.VALUE_SIZE


def formatted(value: Value, specification: Value) -> Value:
    if not (is_printable(value) and isinstance(specification, str)) or _WIDE_FORMAT.search(specification):
        return Opaque(value.reason) if isinstance(value, Opaque) else run_time()
    return attempt(format, value, specification)


def compare(op: type[ast.AST], left: Value, right: Value) -> Value:
    if isinstance(left, Opaque) or isinstance(right, Opaque) or not is_small(left) or not is_known(left):
        return run_time()
    if op in (ast.Is, ast.IsNot):
        return (
            left is right or (type(left) is type(right) and not isinstance(left, CONTAINERS) and left == right)
        ) == (op is ast.Is)
    is_lookup = op in (ast.In, ast.NotIn) and isinstance(right, dict | set)
    if not is_lookup and not (
        is_small(right) and is_known(right) and (not isinstance(right, range) or isinstance(left, int))
    ):
        return run_time()
    return attempt(COMPARISONS[op], left, right)


def has_method(value: Value, name: str) -> bool:
    return hasattr(value, name) and name in (_TEXT_METHODS if isinstance(value, str | bytes) else _CONTAINER_METHODS)


def call_method(value: Value, name: str, arguments: list[Value], keywords: dict[str, Value]) -> Value:
    """Iterables among the arguments are lists by now."""
    if isinstance(value, str | bytes):
        if name == "format" and not _can_format(str(value), (*arguments, *keywords.values())):
            return run_time()
        if name in ("encode", "decode"):
            return attempt(getattr(value, name))
        pieces = [
            each
            for each in (
                arguments[0] if name == "join" and arguments and isinstance(arguments[0], list | tuple) else arguments
            )
            if isinstance(each, str | bytes)
        ]
        sizes = list(map(len, pieces))
        if (
            sum(sizes)
            + len(value) * (len(sizes) if name == "join" else max(sizes, default=1) if name == "replace" else 1)
            > 10 * limits.VALUE_SIZE
        ):
            return Opaque(TOO_LARGE)
    elif name not in ("append", "insert", "extend") and arguments:
        keys = arguments[0]
        is_safe = (name == "update" and isinstance(keys, dict)) or is_small(keys)
        if isinstance(keys, Opaque) or not is_safe or (name in ("count", "index", "remove") and not is_small(value)):
            return run_time()
    if name in ("append", "extend", "insert", "add", "update") and len(value) > limits.VALUE_SIZE:
        return Opaque(TOO_LARGE)
    result = attempt(getattr(value, name), *arguments, **keywords)
    return list(result) if name in ("items", "keys", "values") and not isinstance(result, Opaque) else result
