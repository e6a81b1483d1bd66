"""The declarations of a C API. Locations take no part in equality."""

from dataclasses import dataclass, field
from typing import TypeAlias

from bindlock.diagnostics import Location
from bindlock.ir.types import Scalar, Signature, Type


@dataclass(frozen=True, slots=True)
class Function:
    """`label` is the symbol, where an asm label makes it differ from the name."""

    name: str
    signature: Signature
    label: str | None = None
    location: Location | None = field(default=None, compare=False)

    @property
    def symbol(self) -> str:
        return self.label or self.name


@dataclass(frozen=True, slots=True)
class Variable:
    name: str
    type: Type
    label: str | None = None
    location: Location | None = field(default=None, compare=False)

    @property
    def symbol(self) -> str:
        return self.label or self.name


@dataclass(frozen=True, slots=True)
class Typedef:
    """`align` is set where an attribute overrides the alignment of `type`."""

    name: str
    type: Type
    align: int | None = None
    location: Location | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Field:
    """A member. One with no name is an anonymous record or a padding bit-field.

    A bit-field is `width` bits long and starts `bit` bits into the byte at `offset`.
    """

    name: str | None
    type: Type
    offset: int = 0
    width: int | None = None
    bit: int = 0
    aligned: int | None = None
    packed: bool = False
    location: Location | None = field(default=None, compare=False)

    @property
    def position(self) -> int:
        return self.offset * 8 + self.bit


@dataclass(frozen=True, slots=True)
class Record:
    """A struct or a union; an opaque one has no `fields`.

    `packed`, `pack` (the pragma) and `aligned` are what the source asked for.
    `size` and `align` are what came of it.
    """

    name: str
    fields: tuple[Field, ...] | None = None
    size: int = 0
    align: int = 1
    packed: bool = False
    pack: int | None = None
    aligned: int | None = None
    location: Location | None = field(default=None, compare=False)

    @property
    def is_union(self) -> bool:
        return self.name.startswith("union ")


@dataclass(frozen=True, slots=True)
class Enumerator:
    name: str
    value: int
    location: Location | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Enum:
    name: str
    type: Scalar
    enumerators: tuple[Enumerator, ...]
    location: Location | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Constant:
    """A constant macro or a `static const` value. A pointer's value is its address."""

    name: str
    type: Type
    value: int | float | bytes | str
    location: Location | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Alias:
    """A macro that stands for a function, a variable or a typedef: `#define f f_v2`."""

    name: str
    target: str
    location: Location | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Initializer:
    """A macro that initialises a record, as the members that it leaves non-zero."""

    name: str
    record: str
    values: tuple[tuple[str, int | float], ...]
    location: Location | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Skipped:
    name: str
    kind: str
    reason: str
    location: Location | None = field(default=None, compare=False)


Declaration: TypeAlias = Function | Variable | Typedef | Record | Enum | Constant | Alias | Initializer
TypeDeclaration: TypeAlias = Typedef | Record | Enum


def tag_of(name: str) -> str | None:
    """`point` for `struct point`; None for a typedef or an untagged type."""
    _, space, tag = name.partition(" ")
    return tag if space and not tag.startswith("@") else None


def types_of(declaration: Declaration) -> list[Type]:
    match declaration:
        case Function():
            return [declaration.signature]
        case Variable() | Typedef() | Constant():
            return [declaration.type]
        case Record():
            return [member.type for member in declaration.fields or ()]
    return []
