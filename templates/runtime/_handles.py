"""Handles, each freed once and never while a call is using it.

All the Python objects for one C object share a `Life`, which is found by the handle's
value. A call adds itself to the life's users, and then looks whether it is open.
Closing marks it closed, and then looks for users. So one of the two always sees the
other, and a call takes no lock. The last user of a closed life frees the C object.
"""

from __future__ import annotations

import ctypes
import threading
import weakref
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from ._buffers import Memory
from ._numbers import wrong_type

if TYPE_CHECKING:
    from typing_extensions import Self

_H = TypeVar("_H", bound="Handle")
_X = TypeVar("_X", bound=BaseException)
Free = Callable[[Any], object]
Key = tuple[type | None, int]

_COUNT_SIZE = ctypes.sizeof(ctypes.c_void_p)
_lock = threading.RLock()
_lives: weakref.WeakValueDictionary[Key, Life] = weakref.WeakValueDictionary()
# What C may still use: by the handle whose end releases it, or by the call that frees it.
_kept: dict[object, dict[object, object]] = {}
# How many counted references to a C object are still to be freed.
_references: Counter[Key] = Counter()


class ClosedError(ValueError):
    """A handle was used after it was freed."""


class Life:
    """One C object. `deferred` holds its freeing, while that waits for a user.

    A call from Python adds an entry to `calls`. A compiled call counts itself in the
    one item of `count`. It reads that slot and `is_open` in place.
    """

    __slots__ = (
        "__dict__",
        "__weakref__",
        "calls",
        "count",
        "deferred",
        "is_open",
    )

    # What keeps its owner from being freed first.
    lease: object = None
    _was_known = False

    def __init__(self, key: Key, free: Free | None) -> None:
        self.key, self.free = key, free
        self.is_open = True
        self.calls: deque[None] = deque()  # A list would allocate at every call.
        self.count = memoryview(bytearray(_COUNT_SIZE)).cast("P")
        self.deferred: list[Callable[[], object]] = []

    @property
    def users(self) -> int:
        return len(self.calls) + self.count[0]

    def release(self) -> None:
        """End what `use` began. A wrapper does the same itself, which saves a call."""
        self.calls.pop()
        if self.deferred:
            self.finish()

    def forget(self) -> None:
        """Call before C frees it, after which the same value may name another."""
        with _lock:
            if _lives.get(self.key) is self:
                del _lives[self.key]
                self._was_known = True

    def reopen(self) -> None:
        """C has refused to free it."""
        with _lock:
            self.is_open = True
            if self._was_known:
                _lives[self.key] = self

    def free_if_unused(self) -> None:
        with _lock:
            free = self.deferred.pop() if self.deferred and not self.users else None
        if free:
            self.forget()
            try:
                free()
            except Exception as error:
                if hasattr(error, "_is_refusal_"):
                    self.reopen()
                raise
            self.lease = None

    def finish(self) -> None:
        """For a call that has stopped using it. A failure is no fault of that call's."""
        try:
            self.free_if_unused()
        except Exception as error:
            report_unraisable(error)


class Handle(int):
    """A C handle that `with` or `close` frees, once. It is never freed behind your back."""

    # For a pointer to a record, the ctypes class of the record.
    _pointee_: ClassVar[Any] = None
    _is_pointer_: ClassVar[bool] = True
    _is_stream_: ClassVar[bool] = False
    _kind_: ClassVar[type]
    _life: Life
    _is_borrowed = False
    _is_new = True

    def __init_subclass__(cls) -> None:
        if Handle in cls.__bases__:
            cls._kind_ = cls

    def __new__(cls, value: int, free: Free | None = None) -> Self:
        if isinstance(value, Handle):
            require_open_one_of(cls._kind_, value, "value")
        self = _alone(cls, value, free)
        if self or not cls._is_pointer_:
            with _lock:
                life = _lives.setdefault(self._life.key, self._life)
                life.free = life.free or free
            self._is_new, self._life = life is self._life, life
        return self

    @property
    def closed(self) -> bool:
        return not self._life.is_open

    def close(self) -> None:
        """Free it: now, or if a call is using it, when that call returns."""
        life, kind, value = self._life, type(self), int(self)
        with _lock:
            if self._is_borrowed or not life.is_open:
                return
            life.is_open = False
            if value or not self._is_pointer_:
                free = life.free or kind._free
                life.deferred.append(lambda: free(_alone(kind, value)))
        life.free_if_unused()

    def _free(self) -> None:
        """Nothing frees a handle that the library keeps for itself."""

    @property
    def _as_parameter_(self) -> Any:
        """What `pkg.c` takes it as."""
        require_open(self)
        if self._pointee_ is None:
            return int(self)
        return ctypes.cast(int(self), ctypes.POINTER(self._pointee_))

    def __enter__(self) -> Self:
        require_open(self)
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self:#x}{', closed' if self.closed else ''}>"

    def __str__(self) -> str:
        return int.__repr__(self)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        if self._is_pointer_:
            raise TypeError(f"{self!r} is an address, so it can't be pickled")
        require_open(self)
        return borrowed, (type(self), int(self))


class Pinned(int):
    """An address, holding on to whatever keeps it valid.

    `inside` is what the memory at that address pointed to when it was pinned.
    """

    owner: Any
    inside: list[Any]
    memory: Memory | None = None

    @property
    def _handles_(self) -> list[Handle]:
        return [each for each in self.inside if isinstance(each, Handle)]


def pin(address: int, owner: object, inside: list[Any] | None = None) -> Pinned:
    pinned = Pinned(address)
    pinned.owner, pinned.inside = owner, inside or []
    return pinned


def _alone(kind: type[_H], value: int, free: Free | None = None) -> _H:
    """A handle with a life of its own."""
    handle = int.__new__(kind, value)
    handle._life = Life((kind._kind_, int(value)), free)
    return handle


def counted(kind: type[_H], value: int, free: Free | None = None) -> _H:
    """A new reference to an object that C counts references to."""
    if value or not kind._is_pointer_:
        with _lock:
            _references[kind._kind_, int(value)] += 1
    return _alone(kind, value, free)


def borrowed(kind: type[_H], value: int, owner: Handle | None = None) -> _H:
    """A handle that is someone else's to free. It is closed when that one is."""
    handle = kind(value) if owner is None else _alone(kind, value)
    if owner is not None:
        handle._life = owner._life
    handle._is_borrowed = True
    return handle


def lent_handle(kind: type[_H], value: int) -> _H:
    """A borrowed handle with a life of its own, for its lender to end."""
    handle = _alone(kind, value)
    handle._is_borrowed = True
    return handle


def require_open(handle: Handle) -> None:
    if not handle._life.is_open:
        raise closed_error(handle)


def require_open_one_of(kind: type[Handle], value: Any, name: str) -> None:
    if not isinstance(value, kind):
        raise wrong_type(name, kind.__name__, value)
    require_open(value)


def closed_error(handle: Handle) -> ClosedError:
    return ClosedError(f"{handle!r} was used after it was freed")


def handles_in(argument: Any) -> Any:
    """Those that a checked record, or checked memory, leads to."""
    return getattr(argument, "_handles_", ())


class _NoCalls:
    pop = staticmethod(tuple)


class Using:
    """Keeps the handles among some checked arguments from being freed during a call."""

    __slots__ = ("lives",)

    def __init__(self, *arguments: Any) -> None:
        self.lives: list[Life] = []
        for argument in arguments:
            if isinstance(argument, Handle):
                self._use(argument)
            elif type(argument) is not int:
                for each in handles_in(argument):
                    self._use(each)

    def again(self, argument: Any) -> Using:
        """Add an argument that a call is using, and so may have been closed but not freed."""
        inside = [argument] if isinstance(argument, Handle) else handles_in(argument)
        for each in inside:
            each._life.calls.append(None)
            self.lives.append(each._life)
        return self

    def _use(self, handle: Handle) -> None:
        life = handle._life
        life.calls.append(None)
        self.lives.append(life)
        if not life.is_open:
            self.__exit__()
            raise closed_error(handle)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        while self.lives:
            self.lives.pop().release()

    # A wrapper ends this as it does the use of one life.
    calls, deferred = _NoCalls, True
    finish = release = __exit__


class _Unused:
    calls, deferred = _NoCalls, False


UNUSED: Any = _Unused()


def use(argument: Any) -> Any:
    """As `Using`, for one argument and more quickly. End it as `Life.release` does."""
    if type(argument) is int:
        return UNUSED
    try:
        life = argument._life
    except AttributeError:
        return Using(argument)
    life.calls.append(None)
    if life.is_open:
        return life
    life.release()
    raise closed_error(argument)


def report_unraisable(error: BaseException) -> None:
    """Hand an exception that nobody is waiting for to `sys.unraisablehook`."""

    def callback() -> None:
        raise error

    ctypes.CFUNCTYPE(None)(callback)()


class Freeing:
    """What a call that frees a handle has changed, in case C refuses."""

    life: Life | None = None
    was_counted = False

    def __init__(self, key: Key) -> None:
        self.key = key


def begin_free(kind: type[Handle], value: int) -> Freeing:
    """Of all the calls that would free one handle, exactly one gets past this.

    What the handle kept stays alive until `end_free` is given the result.
    """
    key = (kind, int(value))
    ticket = Freeing(key)
    with _lock:
        if isinstance(value, Handle):
            _end_life(value)
            ticket.life = value._life
        elif life := _lives.get(key):
            ticket.life = life
            life.is_open = False
            life.deferred.clear()
            life.forget()
        if key in _references:
            ticket.was_counted = True
            # Another reference may remain, and with it C's use of what was kept.
            _references[key] -= 1
            if not _references[key]:
                del _references[key]
        elif key in _kept:
            _kept[ticket] = _kept.pop(key)
    return ticket


def _end_life(handle: Handle) -> None:
    life = handle._life
    require_open(handle)
    if handle._is_borrowed:
        raise ValueError(f"{handle!r} is borrowed, so it is not yours to free")
    life.is_open = False
    if life.users:
        life.is_open = True
        raise ValueError(
            f"{handle!r} is in use, by a call or by something that came from it; "
            "close() frees it after that"
        )
    life.forget()


def end_free(ticket: Freeing) -> None:
    _kept.pop(ticket, None)
    if ticket.life:
        ticket.life.lease = None


def refused(error: _X, ticket: Freeing, is_refusal: bool) -> _X:
    """With `is_refusal`, C has not freed the handle, so all is as it was before."""
    if is_refusal:
        vars(error)["_is_refusal_"] = True
        with _lock:
            if ticket.life:
                ticket.life.reopen()
            if ticket.was_counted:
                _references[ticket.key] += 1
            if ticket in _kept:
                _kept.setdefault(ticket.key, {}).update(_kept.pop(ticket))
    return error


def discard(*made: Any) -> None:
    """Free the handles from a call that is about to raise. The caller never gets them."""
    for each in made:
        if each._is_new:
            with suppress(Exception):  # The call's own error is the one to tell.
                each.close()


def discarding(error: _X, *made: Any) -> _X:
    discard(*made)
    return error


def keep(kind: type[Handle] | None, value: int, *objects: object) -> None:
    """Keep objects alive until the handle is freed, or with no kind, for ever."""
    # By identity: two of them may be equal, as addresses or as text.
    held = {id(each): each for each in objects if type(each) not in (int, type(None))}
    if held:
        with _lock:
            shelf_of(kind, value).update(held.items())


def shelf_of(kind: type[Handle] | None, value: int) -> dict[object, object]:
    """Where `keep` puts things."""
    with _lock:
        return _kept.setdefault((kind, int(value)), {})


def is_known(kind: type[Handle], value: int) -> bool:
    """Whether Python has a handle for this C object."""
    return (kind, value) in _lives


def kept_by(kind: type[Handle], value: int) -> list[object]:
    with _lock:
        return list(_kept.get((kind, int(value)), {}).values())
