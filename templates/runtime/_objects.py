"""The base classes of the Python layer: enums, errors, handles and records."""

from __future__ import annotations

import ctypes
import enum
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from ._loader import LibraryNotFoundError, MissingSymbolError

if TYPE_CHECKING:
    from typing_extensions import Self

_E = TypeVar("_E", bound=enum.Enum)

# What C may still use, by the handle whose end releases it.
_kept: dict[tuple[type | None, int], dict[int, object]] = {}


class Enum(enum.IntEnum):
    """A value that only a newer library has becomes a member with a made-up name."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        if not isinstance(value, int):
            return None
        unknown = int.__new__(cls, value)
        unknown._name_, unknown._value_ = f"UNKNOWN_{value}", value
        return unknown

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return type(self), (int(self),)


def member(kind: type[_E], value: int) -> _E:
    """Like `kind(value)`, but many times faster."""
    found: Any = kind._value2member_map_.get(value)
    return kind(value) if found is None else found


class StatusError(Exception):
    """A C function returned a status that means failure."""

    def __init__(
        self, status: int, function: str | None = None, message: str | None = None
    ) -> None:
        self.status: Any = self._status(status)
        self.function = function
        try:
            self.message = message or self._message(status)
        except (LibraryNotFoundError, MissingSymbolError, StatusError, OverflowError):
            self.message = None
        name = getattr(self.status, "name", None) or "status"
        parts = (function, self.message, f"{name} ({int(status)})")
        super().__init__(": ".join(part for part in parts if part))

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = (int(self.status), self.function, self.message)
        return type(self), arguments, vars(self)

    @staticmethod
    def _status(status: int) -> int:
        return status

    @staticmethod
    def _message(status: int) -> str | None:
        return None


class Handle(int):
    """A C handle that `with` or `close` frees, once. It is never freed behind your back."""

    _is_pointer_ = True
    _open: list[bool]
    _given_free: Callable[[Any], object] | None

    def __new__(cls, value: int, free: Callable[[Any], object] | None = None) -> Self:
        self = super().__new__(cls, value)
        self._open, self._given_free = [True], free
        return self

    @property
    def closed(self) -> bool:
        return not self._open

    def close(self) -> None:
        try:
            if self._open and (self or not self._is_pointer_):
                (self._given_free or type(self)._free)(self)
        except ClosedError:
            if self._open:
                raise  # It is the table that frees it that is gone.
        self._open.clear()

    def _free(self) -> None:
        """Nothing frees a handle that the library keeps for itself."""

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


class ClosedError(ValueError):
    """A handle was used after it was freed."""


def require_open(handle: Handle) -> None:
    if not handle._open:
        raise ClosedError(f"{handle!r} was used after it was freed")


def mark_freed(handle: object) -> None:
    """Of several threads that free one handle, exactly one gets past this."""
    if isinstance(handle, Handle):
        try:
            handle._open.pop()
        except IndexError:
            require_open(handle)


def keep(kind: type | None, handle: int, *objects: object) -> None:
    """Keep objects alive until the handle is freed, or with no kind, for ever."""
    held = {id(each): each for each in objects if hasattr(each, "owner")}
    if held:
        _kept.setdefault((kind, int(handle)), {}).update(held)


def kept_by(kind: type, handle: int) -> list[object]:
    return list(_kept.get((kind, int(handle)), {}).values())


def release(kind: type, handle: int) -> None:
    _kept.pop((kind, int(handle)), None)


class Record:
    """A C struct or union. `bytes(record)` and `from_bytes` cover every byte."""

    _initial_: ClassVar[dict[str, float]] = {}

    def __init__(self, /, *values: Any, **named: Any) -> None:
        for path, value in self._initial_.items():
            _assign(self, path.split("."), value)
        names = [name for name, *_ in members(type(self))]
        if len(values) > len(names):
            raise TypeError(f"{type(self).__name__} has only {len(names)} members")
        for name, value in (*zip(names, values, strict=False), *named.items()):
            if not hasattr(type(self), name):
                raise TypeError(f"{type(self).__name__} has no member {name!r}")
            setattr(self, name, value)

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> Self:
        record: Any = cls
        size, given = ctypes.sizeof(record), memoryview(data).nbytes
        if given != size:
            raise ValueError(f"{cls.__name__} takes {size} bytes, not {given}")
        made: Self = record.__new__(record)
        ctypes.memmove(_address(made), bytes(data), size)
        return made

    @property
    def ptr(self) -> int:
        """The record's address, good for as long as the record lives."""
        return _address(self)

    def __bytes__(self) -> bytes:
        record: Any = self
        return ctypes.string_at(_address(self), ctypes.sizeof(record))

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and bytes(other) == bytes(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_bytes, (bytes(self),)

    def __repr__(self) -> str:
        return _describe(self)


def members(record: Any) -> list[Any]:
    return list(getattr(record, "_members_", None) or record._fields_)


def _address(record: Any) -> int:
    return ctypes.addressof(record)


def _assign(target: Any, path: list[str], value: float) -> None:
    step, *rest = path
    if step.isdigit():
        if rest:
            return _assign(target[int(step)], rest, value)
        is_char = target._type_ is ctypes.c_char
        target[int(step)] = int(value) % 256 if is_char else value
    elif not rest:
        is_char = isinstance(getattr(target, step), bytes)
        setattr(target, step, int(value) % 256 if is_char else value)
    elif isinstance(getattr(target, step), bytes):
        at = getattr(type(target), step).offset + int(rest[0])
        ctypes.c_ubyte.from_buffer(target, at).value = int(value)
    else:
        _assign(getattr(target, step), rest, value)


def _describe(value: Any) -> str:
    if isinstance(value, (ctypes.Structure, ctypes.Union)):
        parts = (f"{m[0]}={_show(value, m[0], m[1])}" for m in members(type(value)))
        return f"{type(value).__name__}({', '.join(parts)})"
    if isinstance(value, ctypes.Array):
        more = ", ..." if len(value) > 8 else ""
        return f"[{', '.join(_describe(item) for item in value[:8])}{more}]"
    return repr(value)


def _show(record: Any, name: str, kind: Any) -> str:
    """No pointer is followed: in a union, or from another process, it may be junk."""
    field = getattr(type(record), name)
    element = getattr(kind, "_type_", None)
    is_pointer = hasattr(kind, "contents") or hasattr(kind, "_restype_")
    if is_pointer or element in ("z", "Z", "P"):
        return hex(ctypes.c_size_t.from_buffer(record, field.offset).value)
    if element is ctypes.c_char:
        data = ctypes.string_at(_address(record) + field.offset, ctypes.sizeof(kind))
        data = data.rstrip(b"\0")
        return f"{data[:32]!r}{'...' if len(data) > 32 else ''}"
    if getattr(element, "_type_", None) in ("z", "Z"):
        return "[...]"
    return _describe(getattr(record, name))
