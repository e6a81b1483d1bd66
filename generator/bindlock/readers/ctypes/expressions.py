"""Evaluate Python expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from bindlock.diagnostics import Location
from bindlock.readers.ctypes import operators
from bindlock.readers.ctypes.foreign import Foreign
from bindlock.readers.ctypes.operators import CONTAINERS, PLAIN, run_time
from bindlock.readers.ctypes.values import MISSING, CType, CValue, Listing, Opaque, Row, Scope, Value

if TYPE_CHECKING:
    from bindlock.readers.ctypes.evaluator import Evaluator


def truth(value: Value) -> bool | None:
    if isinstance(value, Opaque | CValue):
        return None
    return bool(value) if isinstance(value, PLAIN + CONTAINERS) else True


def merged(first: Value, second: Value) -> Value:
    """The value after two paths, either of which may have been taken."""
    if first is second or second is MISSING:
        return first
    if first is MISSING or first is None or second is None:
        return second if first is MISSING or first is None else first
    is_data = [
        isinstance(each, (*PLAIN, *CONTAINERS, CType, Opaque)) or getattr(each, "ctype", None)
        for each in (first, second)
    ]
    if not all(is_data):
        # A library, a function or a module: the one that can be followed.
        return second if is_data[0] else first
    if isinstance(first, Opaque) and isinstance(second, Opaque):
        return first
    is_same = operators.is_small(first) and operators.is_small(second) and first == second
    return first if is_same else Opaque("it depends on a condition that is only known at run time")


class Expressions:
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator, self.objects = evaluator, evaluator.objects
        self._handlers: dict[type, Callable[[Any, Scope], Value]] = {
            getattr(ast, name[1:]): getattr(self, name) for name in dir(self) if name[:1] == "_" and name[1:2].isupper()
        }

    def value(self, node: ast.expr, scope: Scope) -> Value:
        self.evaluator.spend(1)
        handler = self._handlers.get(type(node))
        return handler(node, scope) if handler else run_time()

    def values(self, nodes: list[ast.expr], scope: Scope) -> list[Value] | Opaque:
        found = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items = self.objects.items(self.value(node.value, scope))
                if items is None:
                    return run_time("an unpacked sequence")
                found += items
            else:
                found.append(self.value(node, scope))
        result: list[Value] | Opaque = operators.bounded(found)
        return result

    def _Constant(self, node: ast.Constant, scope: Scope) -> Value:
        return operators.bounded(node.value) if isinstance(node.value, PLAIN) else run_time()

    def _Name(self, node: ast.Name, scope: Scope) -> Value:
        name, current = node.id, scope
        while name not in current.names:
            if current.parent is None:
                return self.evaluator.modules.builtin(name, current)
            current = current.parent
        return current.names[name]

    def _Attribute(self, node: ast.Attribute, scope: Scope) -> Value:
        return self.objects.get(self.value(node.value, scope), node.attr)

    def _Subscript(self, node: ast.Subscript, scope: Scope) -> Value:
        return self.objects.item(self.value(node.value, scope), self.value(node.slice, scope))

    def _Slice(self, node: ast.Slice, scope: Scope) -> Value:
        return slice(*(part and self.value(part, scope) for part in (node.lower, node.upper, node.step)))

    def _List(self, node: ast.List | ast.Tuple, scope: Scope) -> Value:
        items = self.values(node.elts, scope)
        if isinstance(items, Opaque):
            return items
        located = Listing(items) if isinstance(node, ast.List) else Row(items)
        located.location = Location(scope.module.file, node.lineno)
        return located

    _Tuple = _List

    def _Set(self, node: ast.Set, scope: Scope) -> Value:
        return self.values(node.elts, scope)

    def _Dict(self, node: ast.Dict, scope: Scope) -> Value:
        found: dict[Value, Value] = {}
        for key, item in zip(node.keys, node.values, strict=True):
            value = self.value(item, scope)
            if key is not None:
                self.evaluator.store_item(found, self.value(key, scope), value)
            elif isinstance(value, dict):
                found |= self.evaluator.charged(value)
        return found

    def _JoinedStr(self, node: ast.JoinedStr, scope: Scope) -> Value:
        parts = [self.value(part, scope) for part in node.values]
        unknown = next((part for part in parts if not isinstance(part, str)), None)
        return unknown or self.evaluator.charged(operators.call_method("", "join", [parts], {}))

    def _FormattedValue(self, node: ast.FormattedValue, scope: Scope) -> Value:
        value = self.value(node.value, scope)
        value = repr(value) if node.conversion == ord("r") and isinstance(value, PLAIN) else value
        return operators.formatted(value, self.value(node.format_spec, scope) if node.format_spec else "")

    def _BinOp(self, node: ast.BinOp, scope: Scope) -> Value:
        return self.binary(type(node.op), self.value(node.left, scope), self.value(node.right, scope))

    def binary(self, op: type[ast.AST], left: Value, right: Value) -> Value:
        if op is ast.Mult and (array := self.objects.multiply(left, right)) is not MISSING:
            return array
        if any(getattr(each, "is_uncertain", False) is True for each in (left, right)):
            return run_time()
        return self.evaluator.charged(operators.binary(op, left, right))

    def _UnaryOp(self, node: ast.UnaryOp, scope: Scope) -> Value:
        value = self.value(node.operand, scope)
        if isinstance(node.op, ast.Not):
            return run_time() if truth(value) is None else not truth(value)
        return operators.attempt(operators.UNARY[type(node.op)], value)

    def _BoolOp(self, node: ast.BoolOp, scope: Scope) -> Value:
        unknown = MISSING
        for operand in node.values:
            value = self.value(operand, scope)
            if truth(value) is None:
                unknown = value
            elif truth(value) == isinstance(node.op, ast.Or):
                return value if unknown is MISSING or isinstance(value, bool) else merged(unknown, value)
        return value if unknown is MISSING else unknown

    def _Compare(self, node: ast.Compare, scope: Scope) -> Value:
        left = self.value(node.left, scope)
        for op, operand in zip(node.ops, node.comparators, strict=True):
            right = self.value(operand, scope)
            self.evaluator.spend(sum(len(each) // 4 for each in (left, right) if isinstance(each, list | tuple)))
            if (result := operators.compare(type(op), left, right)) is not True:
                return result
            left = right
        return True

    def _IfExp(self, node: ast.IfExp, scope: Scope) -> Value:
        test = truth(self.value(node.test, scope))
        if test is None:
            return merged(self.value(node.body, scope), self.value(node.orelse, scope))
        return self.value(node.body if test else node.orelse, scope)

    def _NamedExpr(self, node: ast.NamedExpr, scope: Scope) -> Value:
        value = self.value(node.value, scope)
        self.evaluator.store(scope, node.target.id, value)
        return value

    def _Lambda(self, node: ast.Lambda, scope: Scope) -> Value:
        return self.evaluator.function(node, scope)

    def _Await(self, node: ast.Await, scope: Scope) -> Value:
        return self.value(node.value, scope)

    def _Yield(self, node: ast.Yield | ast.YieldFrom, scope: Scope) -> Value:
        """A generator is run to its end at once, and its items gathered."""
        value, frame = self.value(node.value, scope) if node.value else None, self.evaluator.frame
        items = [value] if isinstance(node, ast.Yield) else self.objects.items(value)
        frame.yielded = frame.yielded or []
        frame.yielded += [run_time()] if items is None else items
        return run_time()

    _YieldFrom = _Yield

    def _Call(self, node: ast.Call, scope: Scope, is_used: bool = True) -> Value:
        callee, arguments = self.value(node.func, scope), self.values(node.args, scope)
        keywords: dict[str, Value] = {}
        for keyword in node.keywords:
            value = self.value(keyword.value, scope)
            if keyword.arg:
                keywords[keyword.arg] = value
            elif isinstance(value, dict):
                keywords |= {key: item for key, item in self.evaluator.charged(value).items() if isinstance(key, str)}
        if isinstance(arguments, Opaque):
            # With arguments that are not known, all that can be learnt is that the call is made.
            return self.objects.call(callee, [], {}) if isinstance(callee, Foreign | Opaque) else arguments
        self.evaluator.scope, self.evaluator.line, self.evaluator.result_is_used = scope, node.lineno, is_used
        return self.objects.call(callee, arguments, keywords)

    def statement(self, node: ast.expr, scope: Scope) -> None:
        if isinstance(node, ast.Call):
            self._Call(node, scope, is_used=False)
        else:
            self.value(node, scope)

    def _passes(self, generators: list[ast.comprehension], scope: Scope) -> Iterator[bool]:
        """Bind each pass of a comprehension in `scope`; yields whether it is certain to happen."""
        if not generators:
            yield True
            return
        first = generators[0]
        items = self.objects.items(self.value(first.iter, scope))
        for item in [run_time()] if items is None else items:
            self.evaluator.spend(1)
            self.evaluator.assign(first.target, item, scope)
            tests = [truth(self.value(test, scope)) for test in first.ifs]
            for is_certain in self._passes(generators[1:], scope) if False not in tests else ():
                yield is_certain and items is not None and None not in tests

    def _ListComp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp, scope: Scope) -> Value:
        inner, found = Scope({}, scope, scope.module), Listing()
        found.location = Location(scope.module.file, node.lineno)
        for is_certain in self._passes(node.generators, inner):
            found.append(self.value(node.elt, inner))
            found.is_uncertain |= not is_certain
        return found

    _SetComp = _GeneratorExp = _ListComp

    def _DictComp(self, node: ast.DictComp, scope: Scope) -> Value:
        inner, found = Scope({}, scope, scope.module), dict[Value, Value]()
        for _ in self._passes(node.generators, inner):
            self.evaluator.store_item(found, self.value(node.key, inner), self.value(node.value, inner))
        return found
