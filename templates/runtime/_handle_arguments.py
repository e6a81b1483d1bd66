"""Check an argument where C takes a handle."""

from __future__ import annotations

from typing import Any

from ._addresses import (
    STREAM_RECORD,
    is_handle,
    pointer_address,
    raw_address,
    record_name,
    refusal,
    stream_address,
)
from ._handles import Handle, Pinned, pin, require_open, require_open_one_of
from ._numbers import Check, wrong_type


def require_suited(value: Any, name: str, wanted: str, *records: str) -> None:
    """Another package's handle passes as its value, unless it points to another record."""
    if not is_handle(value):
        return
    require_open(value)
    has = {record_name(value._pointee_), STREAM_RECORD if value._is_stream_ else ""}
    if value._pointee_ and all(records) and has.isdisjoint(records):
        advice = "If its address is really meant, pass int(handle)."
        raise wrong_type(name, wanted, value, advice)


def handle(
    value: Any, name: str, kind: type[Handle], check: Check | None = None
) -> Any:
    """A handle argument. `check` is for one that is an integer in C."""
    if check is None:
        if value is None:
            return 0
        if type(value) is int and not value >> 64:
            return value
    elif type(value) is int:
        return check(value, name)
    if isinstance(value, Handle):
        require_open_one_of(kind, value, name)
        return value
    streams = (STREAM_RECORD,) if kind._is_stream_ else ()
    require_suited(value, name, kind.__name__, record_name(kind._pointee_), *streams)
    if check:
        if hasattr(type(value), "__len__"):
            raise wrong_type(name, kind.__name__, value)
        return check(value, name)
    address = raw_address(value, name)
    if address is not None:
        return value if isinstance(value, Pinned) else address
    address = pointer_address(value, kind._pointee_)
    if address is None and kind._is_stream_:
        address = stream_address(value, name)
    if address is None:
        raise refusal(name, kind.__name__, value)
    return pin(address, value)


def required_handle(value: Any, name: str, kind: type[Handle]) -> Any:
    """A handle argument that C follows without checking it for null."""
    checked = handle(value, name, kind)
    if not checked:
        raise TypeError(f"{name} must be a {kind.__name__}, and C takes no null here")
    return checked
