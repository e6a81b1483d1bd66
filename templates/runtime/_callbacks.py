"""Let C call Python: callbacks, user data, and the exceptions that callbacks raise."""

from __future__ import annotations

import itertools
import sys
import weakref
from collections.abc import Callable
from ctypes import CFUNCTYPE, c_size_t
from threading import get_ident
from typing import Any, ParamSpec, TypeVar

from ._calls import prototype
from ._convert import pin, readable

_P = ParamSpec("_P")
_R = TypeVar("_R")
Callback = Callable[_P, _R] | int | None

# By thread: the exception that the call now running will raise when C returns.
pending: dict[int, BaseException] = {}
# The compiled back end has no Python frames, so it says here whether it is in a call.
native_calls: list[Callable[[], bool]] = []

_LAYER = f"{__package__}._api"
_FIRST_CALLS = (f"{__package__}._calls", f"{__package__}._ffi")
_boxes: weakref.WeakValueDictionary[int, _Box] = weakref.WeakValueDictionary()
_tokens = itertools.count(1 << 62)


class _Box:
    def __init__(self, value: object) -> None:
        self.value = value


def user_data(value: object) -> Any:
    """A token that C can carry in a `void *`. It is good while the result is alive."""
    if value is None:
        return 0
    token, box = next(_tokens), _Box(value)
    _boxes[token] = box
    return pin(token, box)


def user_object(token: int | None) -> Any:
    box = _boxes.get(token) if token else None
    return token if box is None else box.value


def callbacks_in(record: object) -> list[object]:
    return list(getattr(record, "_callbacks_", {}).values())


def raise_pending() -> None:
    error = pending.pop(get_ident(), None)
    if error is not None:
        try:
            raise error
        finally:
            del error  # The traceback holds this frame.


def _report(error: BaseException, caller: Any) -> None:
    while caller is not None and caller.f_globals.get("__name__") in _FIRST_CALLS:
        caller = caller.f_back
    in_call = caller is not None and caller.f_globals.get("__name__") == _LAYER
    in_call = in_call or any(check() for check in native_calls)
    if in_call and get_ident() not in pending:
        pending[get_ident()] = error
        return

    def callback() -> None:
        raise error

    # Nobody is waiting for it. ctypes hands this to sys.unraisablehook.
    CFUNCTYPE(None)(callback)()


class CallbackType:
    """Makes C function pointers of one type. `adapt` converts the arguments."""

    def __init__(
        self,
        adapt: Callable[..., Any],
        restype: Any,
        *argtypes: Any,
        check: Callable[[Any, str], Any] | None = None,
        default: int = 0,
        failure: int = 0,
    ) -> None:
        self.adapt, self.restype, self.argtypes = adapt, restype, argtypes
        self.check, self.default, self.failure = check, default, failure

    def __call__(self, function: Any, name: str) -> Any:
        """The address to give C. The function is callable while the result is alive."""
        function = getattr(function, "_as_parameter_", function)
        if (
            function is None
            or isinstance(function, int)
            or hasattr(function, "_flags_")
        ):
            return readable(function, name)
        if not callable(function):
            raise TypeError(f"{name} must be callable, not {type(function).__name__}")

        def call(*arguments: Any) -> Any:
            # Set aside, so that a call made inside this callback doesn't raise it.
            earlier = pending.pop(get_ident(), None) if pending else None
            error = None
            try:
                result = self.adapt(function, *arguments)
                if self.check is None:
                    return None
                if result is None:
                    return self.default
                return self.check(result, f"the result of {name}")
            except BaseException as caught:
                error = caught
                return self.failure if self.check else None
            finally:
                if earlier is not None:
                    pending[get_ident()] = earlier
                if error is not None:
                    _report(error, sys._getframe().f_back)
                del error, earlier

        thunk = prototype(self.restype, self.argtypes)(call)
        return pin(c_size_t.from_buffer(thunk).value, (thunk, function))


class CallbackField:
    """A record's function pointer, which takes any Python callable."""

    def __init__(self, kind: CallbackType, field: Any) -> None:
        self.kind, self.offset = kind, field.offset

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, record: Any, owner: object = None) -> Any:
        if record is None:
            return self
        address = c_size_t.from_buffer(record, self.offset).value
        held = vars(record).get("_callbacks_", {}).get(self.name)
        if held == address and isinstance(getattr(held, "owner", None), tuple):
            return held.owner[1]
        return address or None

    def __set__(self, record: Any, function: Callable[..., Any] | int | None) -> None:
        address = self.kind(function, self.name)
        vars(record).setdefault("_callbacks_", {})[self.name] = address
        c_size_t.from_buffer(record, self.offset).value = address
