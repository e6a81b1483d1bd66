"""Everything that is known about one library."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bindlock.diagnostics import BindlockError, Severity


class Origin(NamedTuple):
    """The file that settings came from, so that an error can point into it."""

    path: Path | None = None
    text: str = ""

    def error(self, cause: str, near: str, hint: str | None = None) -> BindlockError:
        return BindlockError(cause, file=self.path, line=self.line_of(near), hint=hint)

    def line_of(self, near: str) -> int | None:
        """The first line that holds `near` as a key or a string, or failing that, at all."""
        lines = [line.partition(" #")[0] for line in self.text.split("\n")]
        marks = (f'"{near}"', f"{near} =", f"{near}]", near)
        found = (n for mark in marks for n, line in enumerate(lines, 1) if mark in line and line[:1] != "#")
        return next(found, None)


@dataclass(frozen=True)
class Wheel:
    """`include` has the folders in it that hold headers."""

    name: str
    version: str
    include: tuple[str, ...] = ()


@dataclass(frozen=True)
class Git:
    url: str
    rev: str
    branch: str | None = None


@dataclass(frozen=True)
class Folder:
    path: Path


@dataclass(frozen=True)
class Source:
    """`also` has older versions of a wheel to span, and `settle` which to follow where they disagree."""

    pin: Wheel | Git | Folder
    needs: tuple[Wheel, ...] = ()
    also: tuple[str, ...] = ()
    settle: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class HeaderSet:
    """`files` and `include` are relative to the source."""

    files: tuple[str, ...]
    include: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    preludes: tuple[Path, ...] = ()
    targets: tuple[str, ...] = ()


@dataclass(frozen=True)
class Selection:
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    exported_by: str | None = None


@dataclass(frozen=True)
class Library:
    names: tuple[str, ...] = ()
    env: dict[str, tuple[str, ...]] = field(default_factory=dict)
    wheel: tuple[str, ...] = ()
    conda: bool = False
    preload: tuple[str, ...] = ()


@dataclass(frozen=True)
class Package:
    module: str
    out: Path
    version: str = "0.0.0"


@dataclass(frozen=True)
class Crate:
    name: str
    out: Path
    link: str
    version: str = "0.0.0"


@dataclass(frozen=True)
class Status:
    type: str | None
    functions: tuple[str, ...]
    enum: str | None
    success: tuple[str | int, ...]
    returned: tuple[str | int, ...]
    negative: bool
    message: str | None
    detail: str | None
    exception: str


@dataclass(frozen=True)
class Pair:
    """How a function that fills a buffer learns the buffer's size."""

    size: str | None = None
    value: str | None = None
    chunks: str | None = None


@dataclass(frozen=True)
class Rule:
    """What a spec says of the functions, or the callback types, that `match`. Later rules win."""

    match: tuple[str, ...]
    params: dict[str, str] = field(default_factory=dict)
    rename: dict[str, str] = field(default_factory=dict)
    status: str | None = None
    result: str | None = None
    pair: Pair | None = None
    keep: str | None = None
    keep_from: str | None = None
    free: str | None = None
    failure: str | int | None = None
    default: str | int | None = None


@dataclass(frozen=True)
class EnumOptions:
    flags: bool = False
    strip: str | None = None
    constants: bool = False


@dataclass(frozen=True)
class Conventions:
    """How the C API reads in a higher-level language."""

    strip: tuple[str, ...] = ()
    rename: dict[str, str] = field(default_factory=dict)
    strict_names: bool = False
    doxygen: bool = False
    status: Status | None = None
    functions: tuple[Rule, ...] = ()
    callbacks: tuple[Rule, ...] = ()
    enums: dict[str, EnumOptions] = field(default_factory=dict)
    handles: dict[str, tuple[str, ...]] = field(default_factory=dict)
    initializers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Ignore:
    symbols: tuple[str, ...]
    rule: str | None
    reason: str


@dataclass(frozen=True)
class Audit:
    """With no `headers`, the bindings are held to the spec's own. `in_source` bindings come with them."""

    bindings: tuple[Path, ...]
    in_source: tuple[str, ...] = ()
    headers: HeaderSet | None = None
    severity: dict[str, Severity | None] = field(default_factory=dict)
    ignores: tuple[Ignore, ...] = ()
    strict: bool = False
    baseline: Path | None = None
    origin: Origin = field(default_factory=Origin)


@dataclass(frozen=True)
class Spec:
    """A spec with no file comes from the command line, and has no lock."""

    name: str
    source: Source
    headers: HeaderSet
    origin: Origin = field(default_factory=Origin)
    select: Selection = field(default_factory=Selection)
    library: Library = field(default_factory=Library)
    package: Package | None = None
    crate: Crate | None = None
    conventions: Conventions = field(default_factory=Conventions)
    audits: tuple[Audit, ...] = ()

    @property
    def lock_path(self) -> Path | None:
        return self.origin.path.with_suffix(".lock.json") if self.origin.path else None
