"""Read a Python binding: run its modules in the evaluator, then every function that nothing called."""

import ast
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bindlock import limits
from bindlock.diagnostics import BindlockError, Location, Unchecked
from bindlock.ir.api import Api
from bindlock.ir.binding import Binding, BoundConstant, ConstantGroup
from bindlock.ir.types import INT, Type, Unknown
from bindlock.readers.ctypes.evaluator import Evaluator
from bindlock.readers.ctypes.ffi import STRING
from bindlock.readers.ctypes.foreign import SETTINGS
from bindlock.readers.ctypes.values import (
    Class,
    CValue,
    Exhausted,
    Function,
    Module,
    Opaque,
    Scope,
    Value,
)

_SETTING = re.compile(r"\.(?:argtypes|restype)\s*=[^=]")


def read_python(paths: list[Path], binding: Binding, header: Api) -> None:
    evaluator, paths = Evaluator(binding), [path.resolve() for path in paths]
    for path in paths:
        evaluator.modules.add(path)
    try:
        for path in paths:
            evaluator.modules.load(path)
        # Of a module that only some function imports, only what that function uses is of interest.
        modules = [module for module in evaluator.modules.loaded.values() if isinstance(module, Module)]
        _run_the_rest(evaluator, modules)
    except (Exhausted, RecursionError) as error:
        limit = (
            "the nesting limit"
            if isinstance(error, RecursionError)
            else f"the limit of {limits.EVALUATION_STEPS} steps"
        )
        hint = "Audit only the files that declare the binding."
        raise BindlockError(f"reading it goes past {limit}", file=evaluator.location, hint=hint) from None
    _add_undeclared_calls(evaluator, header)
    evaluator.declarations.finish()
    for module in modules:
        if module.path in evaluator.modules.sources:
            _add_group(binding, module.name, module.scope, Location(module.file, 1), module.imported)
            binding.unchecked += _never_reached(module, *evaluator.modules.sources[module.path], evaluator.visited)
    for cls in evaluator.objects.classes:
        _add_group(binding, cls.name, cls.scope, cls.location, set())


def _run_the_rest(evaluator: Evaluator, modules: list[Module]) -> None:
    """Those that need no arguments go first: they may call the others, with arguments that are known."""
    done = 0
    while pending := [function for function in evaluator.functions[done:] if function.scope.module in modules]:
        done = len(evaluator.functions)
        for function in sorted(pending, key=_priority):
            if function.node not in evaluator.has_run:
                _within_budget(evaluator, function, partial(_run_blind, evaluator, function))
    for cls in list(evaluator.objects.classes):
        if cls.ctype is None and isinstance(adapter := cls.lookup("from_param"), Function):
            _within_budget(evaluator, adapter, partial(_adapt, evaluator, cls, adapter))


def _priority(function: Function) -> tuple[bool, int]:
    parameters = function.node.args
    required = len(parameters.posonlyargs) + len(parameters.args) - len(parameters.defaults)
    return getattr(function.node, "name", "") != "__init__", required - (
        function.kind not in ("function", "staticmethod")
    )


def _within_budget(evaluator: Evaluator, function: Function, run: Callable[[], None]) -> None:
    """A function that runs away costs only itself. Each declaration that it makes earns it more steps."""
    allowance = min(evaluator.steps, limits.FUNCTION_STEPS)
    reserve, evaluator.steps = evaluator.steps - allowance, allowance
    settings = evaluator.settings_made
    try:
        run()
    except (Exhausted, RecursionError):
        if evaluator.settings_made > settings or allowance < limits.FUNCTION_STEPS:
            where = Location(function.scope.module.file, function.node.lineno)
            evaluator.give_up("reading this function goes past the limit of steps", where)
    evaluator.steps = max(evaluator.steps, 0) + reserve


def _run_blind(evaluator: Evaluator, function: Function) -> None:
    cls, arguments = function.owner, list[Value]()
    if cls and function.kind == "classmethod":
        arguments = [cls]
    elif cls and function.kind in ("method", "property"):
        if cls.instance is None:
            if getattr(function.node, "name", "") == "__init__" or cls.ctype or cls.derives_from("Enum", "int"):
                evaluator.objects.blank_instance(cls)
            else:
                evaluator.objects.instantiate(cls, [], {})
        arguments = [cls.instance]
    # A default of None or a truth value only picks a path, and every path is wanted.
    unknown = [name for name, value in function.defaults.items() if value is None or isinstance(value, bool)]
    keywords = {name: Opaque(f"the argument {name} is only known at run time", None, name) for name in unknown}
    evaluator.run(function, arguments, keywords)


def _adapt(evaluator: Evaluator, cls: Class, adapter: Function) -> None:
    """What a class with `from_param` passes to C, judged by what that method returns."""
    given = Opaque("the argument is only known at run time", None, "value")
    evaluator.run(adapter, [given] if adapter.kind == "staticmethod" else [cls, given], {})
    found: set[Type] = {INT} if cls.derives_from("Enum", "int") else set()
    for result in adapter.last_results:
        if isinstance(result, CValue) and not isinstance(result.type, Unknown):
            found = {result.type} if found == {INT} else found | {result.type}
        elif isinstance(result, Opaque) and result.path.endswith(("encode()", "fsencode()")):
            found.add(STRING)
    evaluator.declarations.adapters[cls] = (
        found.pop() if len(found) == 1 else Unknown(f"{cls.name}.from_param decides it at run time")
    )


def _add_undeclared_calls(evaluator: Evaluator, header: Api) -> None:
    """Calls through a library that was only recognised by what else is declared on it."""
    presumed = evaluator.objects.presumed
    for library in {value.owner: None for value in presumed if value.owner}:
        for name, value in library.attributes.items():
            if isinstance(value, Opaque) and value.called_at and value not in presumed and name in header.by_name:
                function = evaluator.objects.foreign(library, name)
                function.location, function.is_called = value.called_at, True


def _add_group(binding: Binding, name: str, scope: Scope, location: Location, imported: set[str]) -> None:
    constants = []
    for key, held in scope.names.items():
        value = held.value if isinstance(held, CValue) else held
        if (
            isinstance(key, str)
            and key not in imported
            and not key.endswith("__")
            and isinstance(value, int | float | str | bytes)
        ):
            constants.append(BoundConstant(key, value, Location(location.file, scope.lines.get(key, location.line))))
    if constants:
        binding.groups.append(ConstantGroup(name, "class" if scope.is_class else "module", tuple(constants), location))


def _never_reached(module: Module, tree: ast.Module, text: str, visited: set[Location]) -> list[Unchecked]:
    """The net under the evaluator: an `argtypes` or `restype` that it did not get to is not passed over in silence."""
    lines = {
        n
        for n, line in enumerate(text.split("\n"), 1)
        if _SETTING.search(line) and Location(module.file, n) not in visited
    }
    found: dict[str, Unchecked] = {}
    for node in ast.walk(tree) if lines else ():
        if (
            isinstance(node, ast.Attribute)
            and isinstance(node.ctx, ast.Store)
            and node.attr in SETTINGS
            and node.lineno in lines
        ):
            name = getattr(node.value, "attr", None) or getattr(node.value, "id", "?")
            if name != "self":
                reason = (
                    "this declaration is not reached on this platform, or is not on a C function that can be followed"
                )
                found.setdefault(name, Unchecked(name, reason, Location(module.file, node.lineno)))
    return list(found.values())
