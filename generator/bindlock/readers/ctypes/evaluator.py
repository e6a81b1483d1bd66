"""The evaluator's state: scopes, calls, and its budget of steps."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass, field

from bindlock import limits
from bindlock.diagnostics import Location, Unchecked
from bindlock.ir.binding import Binding
from bindlock.ir.declarations import Typedef
from bindlock.ir.types import Named, Pointer, Signature
from bindlock.readers.ctypes import operators
from bindlock.readers.ctypes.expressions import Expressions, merged
from bindlock.readers.ctypes.foreign import Declarations
from bindlock.readers.ctypes.modules import Modules
from bindlock.readers.ctypes.objects import Objects
from bindlock.readers.ctypes.operators import run_time
from bindlock.readers.ctypes.statements import Statements
from bindlock.readers.ctypes.values import MISSING, CType, Exhausted, Function, Module, Opaque, Scope, Value

Writes = dict[tuple[int, Value], tuple[dict[Value, Value], Value, Value]]


@dataclass(eq=False)
class Frame:
    """One call. `uncertainty` counts the branches that it is in whose conditions are not known."""

    function: Function | None = None
    first_argument: Value = None
    results: list[Value] = field(default_factory=list)
    yielded: list[Value] | None = None
    uncertainty: int = 0


class Evaluator:
    """`guards` counts the enclosing blocks that survive a missing symbol."""

    def __init__(self, binding: Binding) -> None:
        self.binding, self.declarations = binding, Declarations(binding)
        self.steps = limits.EVALUATION_STEPS
        self.scope, self.line = Module("").scope, 0
        self.frame, self.depth = Frame(), 0
        self.guards = self.uncertainty = self.forks = self.branch = self.settings_made = 0
        self.result_is_used = True
        self.functions: list[Function] = []
        self.has_run: set[ast.AST] = set()
        self.visited: set[Location] = set()
        self._journal: Writes | None = None
        self.objects = Objects(self)
        self.expressions = Expressions(self)
        self.statements = Statements(self)
        self.modules = Modules(self)

    @property
    def location(self) -> Location:
        return Location(self.scope.module.file, self.line)

    @property
    def context(self) -> object:
        return self.frame, self.branch

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise Exhausted

    def charged(self, value: Value) -> Value:
        """A large value costs steps, so that memory is bounded as time is."""
        if isinstance(value, str | bytes | list | tuple | dict):
            self.spend(len(value) // 32)
        return value

    def give_up(self, reason: str, location: Location) -> Opaque:
        self.binding.unchecked.append(Unchecked("?", reason, location))
        return Opaque(reason)

    def write(self, names: dict[Value, Value], name: Value, value: Value) -> None:
        if self._journal is not None:
            self._journal.setdefault((id(names), name), (names, name, names.get(name, MISSING)))
        names[name] = value

    def tentatively(self, run: Callable[[], str | None]) -> tuple[str | None, Writes]:
        """Follow a branch that may not be taken, then undo its writes and return them."""
        outer, branch, frame = self._journal, self.branch, self.frame
        journal: Writes = {}
        self._journal = journal
        self.forks += 1
        self.branch = self.forks
        self.uncertainty, frame.uncertainty = self.uncertainty + 1, frame.uncertainty + 1
        try:
            ending = run()
        finally:
            self._journal, self.branch = outer, branch
            self.uncertainty, frame.uncertainty = self.uncertainty - 1, frame.uncertainty - 1
        writes = {key: (names, name, names.get(name)) for key, (names, name, _) in journal.items()}
        for names, name, before in journal.values():
            if before is not MISSING:
                names[name] = before
            else:
                names.pop(name, None)
        return ending, writes

    def run_module(self, tree: ast.Module, module: Module) -> None:
        """Run a module's body, which is the same whatever branch first imports it."""
        saved = self._journal, self.guards, self.uncertainty, self.frame, self.scope, self.line
        self._journal, self.guards, self.uncertainty, self.frame = None, 0, 0, Frame()
        for statement in tree.body:
            self.statements.block([statement], module.scope)
        self._journal, self.guards, self.uncertainty, self.frame, self.scope, self.line = saved

    def store(self, scope: Scope, name: str, value: Value) -> None:
        scope = scope.outer_names.get(name, scope)
        if scope.parent is None or scope.is_class:
            scope.lines[name] = self.line
            scope.module.imported.discard(name)
            if (
                isinstance(value, CType)
                and isinstance(value.type, Pointer)
                and isinstance(value.type.pointee, Signature)
            ):
                typedef = Typedef(self.binding.own_name(name), value.type, location=self.location)
                self.binding.types.declared[typedef.name], value = typedef, CType(Named(typedef.name))
        self.write(scope.names, name, value)

    def store_item(self, container: Value, key: Value, value: Value) -> None:
        if isinstance(container, dict) and operators.is_small(key):
            operators.attempt(self.write, container, key, value)
        elif isinstance(container, list) and isinstance(key, int):
            operators.attempt(container.__setitem__, key, value)
        elif isinstance(container, Opaque) and isinstance(key, str):
            self.write(container.attributes, key, value)

    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None:
        if isinstance(target, ast.Name):
            self.scope, self.line = scope, target.lineno
            self.store(scope, target.id, value)
        elif isinstance(target, ast.Attribute):
            owner = self.expressions.value(target.value, scope)
            self.scope, self.line = scope, target.lineno
            self.objects.set(owner, target.attr, value)
        elif isinstance(target, ast.Subscript):
            self.store_item(*(self.expressions.value(part, scope) for part in (target.value, target.slice)), value)  # type: ignore[call-arg]
        elif isinstance(target, ast.Tuple | ast.List):
            items, count = self.objects.items(value), len(target.elts)
            star = next((n for n, each in enumerate(target.elts) if isinstance(each, ast.Starred)), None)
            if items is not None and star is not None and len(items) >= count - 1:
                end = len(items) - (count - star - 1)
                items = [*items[:star], items[star:end], *items[end:]]
            if items is None or len(items) != count:
                items = [Opaque(value.reason) if isinstance(value, Opaque) else run_time() for _ in target.elts]
            for each, item in zip(target.elts, items, strict=True):
                self.assign(each.value if isinstance(each, ast.Starred) else each, item, scope)

    def function(self, node: ast.FunctionDef | ast.Lambda, scope: Scope) -> Function:
        arguments = node.args
        positional = [*arguments.posonlyargs, *arguments.args]
        pairs = [
            *zip(reversed(positional), reversed(arguments.defaults), strict=False),
            *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
        ]
        defaults = {parameter.arg: self.expressions.value(default, scope) for parameter, default in pairs if default}
        function = Function(node, scope.parent or scope if scope.is_class else scope, defaults, owner=None)
        function.kind = "method" if scope.is_class else "function"
        self.functions.append(function)
        return function

    def annotations(self, function: Function) -> dict[str, Value]:
        arguments = function.node.args
        nodes = {each.arg: each.annotation for each in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)}
        nodes["return"] = getattr(function.node, "returns", None)
        return {name: self.expressions.value(node, function.scope) for name, node in nodes.items() if node}

    def run(self, function: Function, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        # With nothing known of its arguments, a second call would only repeat the first.
        is_blind = bool(arguments) and all(
            isinstance(each, Opaque) and not each.name for each in (*arguments, *keywords.values())
        )
        if is_blind and function.blind_result is not MISSING:
            return function.blind_result
        if self.depth >= limits.CALL_DEPTH or function.is_running > (0 if self.uncertainty else 8):
            return run_time("the result of a recursive call")
        node, scope = function.node, Scope(_bound(function, arguments, keywords), function.scope, function.scope.module)
        saved, frame = (self.frame, self.scope, self.line), Frame(function, arguments[0] if arguments else None)
        self.has_run.add(node)
        self.frame, self.depth, function.is_running = frame, self.depth + 1, function.is_running + 1
        try:
            if isinstance(node, ast.Lambda):
                frame.results.append(self.expressions.value(node.body, scope))
            else:
                self.statements.block(node.body, scope)
        finally:
            self.frame, self.scope, self.line = saved
            self.depth, function.is_running = self.depth - 1, function.is_running - 1
        result = None
        for value in frame.results:
            result = merged(result, value)
        result = result if frame.yielded is None else frame.yielded
        function.blind_result = result if is_blind else function.blind_result
        function.last_results = frame.results
        return result


def _bound(function: Function, arguments: list[Value], keywords: dict[str, Value]) -> dict[str, Value]:
    parameters = function.node.args
    positional = [each.arg for each in (*parameters.posonlyargs, *parameters.args)]
    named = positional + [each.arg for each in parameters.kwonlyargs]
    names = function.defaults | dict(zip(positional, arguments, strict=False))
    names |= {name: value for name, value in keywords.items() if name in named}
    for name in named:
        if name not in names:
            names[name] = Opaque(f"the argument {name} is only known at run time", None, name)
    if parameters.vararg:
        names[parameters.vararg.arg] = tuple(arguments[len(positional) :])
    if parameters.kwarg:
        names[parameters.kwarg.arg] = {name: value for name, value in keywords.items() if name not in named}
    return names
