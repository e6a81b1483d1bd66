"""Read text however it was saved, and find the folders that bindlock keeps things in."""

import codecs
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bindlock import limits
from bindlock.diagnostics import BindlockError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            data = stream.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise BindlockError(f"can't read it: {error.strerror}", file=path, hint="Check the path.") from None
    if len(data) > limits.FILE_BYTES:
        raise BindlockError(f"larger than the file size limit of {limits.FILE_BYTES >> 20} MiB", file=path)
    return data


def wide_encoding(data: bytes) -> str | None:
    """The name of the encoding, if it is one that a C compiler can't read."""
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name
    if len(data) >= 4 and data[1] == data[3] == 0 and data[0] and data[2]:
        return "utf-16-le"
    if len(data) >= 4 and data[0] == data[2] == 0 and data[1] and data[3]:
        return "utf-16-be"
    return None


def decode(data: bytes) -> str:
    """UTF-8 or UTF-16, with or without a mark, else Latin-1; every line end becomes LF."""
    try:
        text = data.decode(wide_encoding(data) or "utf-8-sig")
    except UnicodeDecodeError:
        text = data.removeprefix(codecs.BOM_UTF8).decode("latin-1")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: Path) -> str:
    return decode(read_bytes(path))


def shown(path: Path | str) -> str:
    """The path as a report gives it: relative, if it is under the working folder."""
    absolute = os.path.abspath(path)
    return absolute.removeprefix(os.getcwd().rstrip(os.sep) + os.sep)


def cache_folder() -> Path:
    if chosen := os.environ.get("BINDLOCK_CACHE"):
        return Path(chosen).absolute()
    if base := os.environ.get("XDG_CACHE_HOME"):
        return Path(base, "bindlock")
    return Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache") / "bindlock"


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Hold a folder against other bindlock processes. A killed holder lets go."""
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
