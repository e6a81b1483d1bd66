"""Evaluate Python statements. Where a condition is not known, both ways are followed and the results merged."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from bindlock import limits
from bindlock.diagnostics import Location
from bindlock.readers.ctypes.expressions import merged, truth
from bindlock.readers.ctypes.operators import PLAIN, run_time
from bindlock.readers.ctypes.values import MISSING, Builtin, Class, Function, Listing, Opaque, Scope, Value

if TYPE_CHECKING:
    from bindlock.readers.ctypes.evaluator import Evaluator

# How a block ended, if not at its end.
RETURN, RAISE, BREAK, CONTINUE = "return", "raise", "break", "continue"
AUTO = Builtin("auto")
_GUARD = re.compile(r"hasattr|getattr|version", re.IGNORECASE)
_CATCHES_MISSING = ("AttributeError", "Exception", "BaseException")


def _mentions(node: ast.AST) -> list[str]:
    return [
        each.id if isinstance(each, ast.Name) else each.attr
        for each in ast.walk(node)
        if isinstance(each, ast.Name | ast.Attribute)
    ]


def _swallows_missing(handler: ast.ExceptHandler) -> bool:
    last = handler.body[-1]
    gives_up = isinstance(last, ast.Raise) or (isinstance(last, ast.Expr) and "exit" in _mentions(last))
    return not gives_up and (handler.type is None or any(name in _CATCHES_MISSING for name in _mentions(handler.type)))


class Statements:
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator, self.objects, self.value = evaluator, evaluator.objects, evaluator.expressions.value
        self._handlers: dict[type, Callable[[Any, Scope], str | None]] = {
            getattr(ast, name[1:]): getattr(self, name) for name in dir(self) if name[:1] == "_" and name[1:2].isupper()
        }

    def block(self, body: list[ast.stmt], scope: Scope) -> str | None:
        evaluator = self.evaluator
        for node in body:
            evaluator.spend(1)
            evaluator.scope, evaluator.line = scope, node.lineno
            if (handler := self._handlers.get(type(node))) and (ending := handler(node, scope)):
                return ending
        return None

    def _Expr(self, node: ast.Expr, scope: Scope) -> None:
        self.evaluator.expressions.statement(node.value, scope)

    def _Assign(self, node: ast.Assign, scope: Scope) -> None:
        value = self.value(node.value, scope)
        for target in node.targets:
            self.evaluator.assign(target, value, scope)

    def _AnnAssign(self, node: ast.AnnAssign, scope: Scope) -> None:
        if scope.is_class and isinstance(node.target, ast.Name) and "ClassVar" not in _mentions(node.annotation):
            annotations = scope.names.setdefault("__annotations__", {})
            self.evaluator.store_item(annotations, node.target.id, self.value(node.annotation, scope))
        if node.value:
            self.evaluator.assign(node.target, self.value(node.value, scope), scope)

    def _AugAssign(self, node: ast.AugAssign, scope: Scope) -> None:
        current, change = self.value(node.target, scope), self.value(node.value, scope)
        if isinstance(current, Listing) and isinstance(node.op, ast.Add):
            self.objects.call(self.objects.get(current, "extend"), [change], {})
        else:
            self.evaluator.assign(node.target, self.evaluator.expressions.binary(type(node.op), current, change), scope)

    def _Return(self, node: ast.Return, scope: Scope) -> str:
        value = self.value(node.value, scope) if node.value else None
        self.evaluator.frame.results.append(value)
        return RETURN

    def _Raise(self, node: ast.Raise, scope: Scope) -> str:
        return RAISE

    def _Break(self, node: ast.Break, scope: Scope) -> str:
        return BREAK

    def _Continue(self, node: ast.Continue, scope: Scope) -> str:
        return CONTINUE

    def _Global(self, node: ast.Global, scope: Scope) -> None:
        scope.outer_names.update(dict.fromkeys(node.names, scope.module.scope))

    def _Nonlocal(self, node: ast.Nonlocal, scope: Scope) -> None:
        for name in node.names:
            outer = scope.parent
            while outer and name not in outer.names:
                outer = outer.parent
            scope.outer_names[name] = outer or scope

    def _Import(self, node: ast.Import, scope: Scope) -> None:
        self.evaluator.modules.import_names(node, scope)

    _ImportFrom = _Import

    def _If(self, node: ast.If, scope: Scope) -> str | None:
        test = truth(self.value(node.test, scope))
        if test is not None:
            # A check that fails here may pass at run time, when more has been set up.
            ending = self.block(node.body if test else node.orelse, scope)
            return None if ending == RAISE else ending
        is_guard = any(map(_GUARD.search, _mentions(node.test)))
        self.evaluator.guards += is_guard
        try:
            return self._either([node.body, node.orelse], scope)
        finally:
            self.evaluator.guards -= is_guard

    def _Match(self, node: ast.Match, scope: Scope) -> str | None:
        subject, bodies = self.value(node.subject, scope), list[list[ast.stmt]]()
        for case in node.cases:
            options = case.pattern.patterns if isinstance(case.pattern, ast.MatchOr) else [case.pattern]
            values = [self.value(each.value, scope) for each in options if isinstance(each, ast.MatchValue)]
            is_known = isinstance(subject, str | int) and case.guard is None
            is_wildcard = isinstance(case.pattern, ast.MatchAs) and case.pattern.pattern is None
            if is_known and (
                is_wildcard or (len(values) == len(options) and all(isinstance(v, str | int) for v in values))
            ):
                if not (is_wildcard or subject in values):
                    continue
                if not bodies:
                    return self.block(case.body, scope)
            bodies.append(case.body)
        return self._either([*bodies, []], scope)

    def _either(self, bodies: list[list[ast.stmt]], scope: Scope) -> str | None:
        outcomes = [self.evaluator.tentatively(lambda body=body: self.block(body, scope)) for body in bodies]  # type: ignore[misc]
        going = [writes for ending, writes in outcomes if ending is None]
        # What a branch that returns has stored outside the function is still there afterwards.
        lasting = [writes for ending, writes in outcomes if ending not in (None, RAISE)]
        for key, (names, name, _) in {k: v for writes in going + lasting for k, v in writes.items()}.items():
            relevant = going if names is scope.names and going else going + lasting
            value = MISSING
            for writes in relevant:
                value = merged(value, writes[key][2] if key in writes else names.get(name, MISSING))
            if value is not MISSING:
                self.evaluator.write(names, name, value)
        return None if going else next((ending for ending, _ in outcomes if ending != RAISE), None)

    def _Try(self, node: ast.Try, scope: Scope) -> str | None:
        evaluator, is_guard = self.evaluator, any(map(_swallows_missing, node.handlers))
        evaluator.guards += is_guard
        try:
            ending = self.block(node.body, scope)
        finally:
            evaluator.guards -= is_guard
        # Nothing is known to raise, so a handler only supplies what the body left unknown.
        for handler in node.handlers:
            if handler.name:
                evaluator.store(scope, handler.name, run_time())
            results = len(evaluator.frame.results)
            _, writes = evaluator.tentatively(lambda body=handler.body: self.block(body, scope))  # type: ignore[misc]
            if results and not isinstance(evaluator.frame.results[results - 1], Opaque):
                del evaluator.frame.results[results:]
            for names, name, value in writes.values():
                before = names.get(name, MISSING)
                if before is MISSING or (isinstance(before, Opaque) and not isinstance(value, (*PLAIN, Opaque))):
                    evaluator.write(names, name, value)
        ending = ending or self.block(node.orelse, scope)
        return self.block(node.finalbody, scope) or (None if ending == RAISE else ending)

    _TryStar = _Try

    def _With(self, node: ast.With, scope: Scope) -> str | None:
        names = [name for item in node.items for name in _mentions(item.context_expr)]
        is_guard = "suppress" in names and any(name in _CATCHES_MISSING for name in names)
        for item in node.items:
            value = self.value(item.context_expr, scope)
            if item.optional_vars:
                self.evaluator.assign(
                    item.optional_vars, value[0] if isinstance(value, list) and value else value, scope
                )
        self.evaluator.guards += is_guard
        try:
            return self.block(node.body, scope)
        finally:
            self.evaluator.guards -= is_guard

    _AsyncWith = _With

    def _For(self, node: ast.For, scope: Scope) -> str | None:
        iterable = self.value(node.iter, scope)
        items = self.objects.items(iterable)
        if items is None:
            reason = iterable.reason if isinstance(iterable, Opaque) else "a loop's items are only known at run time"
            self.evaluator.assign(node.target, Opaque(reason), scope)
            self._either([node.body, []], scope)
        for number, item in enumerate(items or ()):
            if number == limits.LOOP_ITERATIONS:
                self._too_long(node, scope)
                break
            self.evaluator.assign(node.target, item, scope)
            if (ending := self.block(node.body, scope)) in (BREAK, RETURN):
                return None if ending == BREAK else ending
        ending = self.block(node.orelse, scope)
        return None if ending == RAISE else ending

    _AsyncFor = _For

    def _While(self, node: ast.While, scope: Scope) -> str | None:
        for passes in range(limits.LOOP_ITERATIONS):
            test, forks = truth(self.value(node.test, scope)), self.evaluator.forks
            if test is None:
                self._either([node.body, []], scope)
            if not test:
                return self.block(node.orelse, scope)
            if (ending := self.block(node.body, scope)) in (BREAK, RETURN, RAISE):
                return ending if ending == RETURN else None
            if self.evaluator.forks != forks and (isinstance(node.test, ast.Constant) or passes > 8):
                return None  # It ends on a condition that is not known, and another pass would tell no more.
        self._too_long(node, scope)
        return None

    def _too_long(self, node: ast.stmt, scope: Scope) -> None:
        reason = f"a loop goes past the limit of {limits.LOOP_ITERATIONS} passes"
        self.evaluator.give_up(reason, Location(scope.module.file, node.lineno))

    def _decorated(self, value: Value, decorators: list[ast.expr], scope: Scope) -> Value:
        for node in reversed(decorators):
            decorator = self.value(node, scope)
            self.evaluator.scope, self.evaluator.line = scope, node.lineno
            result = self.objects.call(decorator, [value], {})
            # A decorator that is not known is taken to leave its function callable as before.
            value = value if isinstance(result, Opaque) and not isinstance(decorator, Function) else result
        return value

    def _FunctionDef(self, node: ast.FunctionDef, scope: Scope) -> None:
        function = self.evaluator.function(node, scope)
        value = self._decorated(function, node.decorator_list, scope)
        self.evaluator.scope, self.evaluator.line = scope, node.lineno
        self.evaluator.store(scope, node.name, value)

    _AsyncFunctionDef = _FunctionDef

    def _ClassDef(self, node: ast.ClassDef, scope: Scope) -> None:
        bases = self.evaluator.expressions.values(node.bases, scope)
        body = Scope({}, scope.parent if scope.is_class else scope, scope.module, is_class=True)
        cls = Class(
            node.name, bases if isinstance(bases, list) else [bases], body, Location(scope.module.file, node.lineno)
        )
        first = len(self.evaluator.functions)
        self.block(node.body, body)
        for function in self.evaluator.functions[first:]:
            function.owner = function.owner or cls
        last = 0
        for name, value in body.names.items():
            if value is AUTO:
                value = body.names[name] = 1 << last.bit_length() if cls.derives_from("Flag") else last + 1
            last = value if isinstance(value, int) else last
        self.evaluator.store(scope, node.name, self._decorated(self.objects.define(cls), node.decorator_list, scope))
