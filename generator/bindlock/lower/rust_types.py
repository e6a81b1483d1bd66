"""What `sys.rs` prints: the C API as Rust, one to one with the header."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from bindlock.ir.api import Api
from bindlock.ir.declarations import Alias, Constant, Enum, Field, Function, Record, Skipped, Typedef, Variable
from bindlock.ir.layout import round_up
from bindlock.ir.types import VOID, Array, Named, Pointer, Qualified, Scalar, Signature, Type
from bindlock.lower.ctypes_records import RecordForms
from bindlock.lower.ctypes_types import SCALARS
from bindlock.lower.names import TypeAndValueNames, has_type_name, identifiers, parameter_names, unused
from bindlock.lower.order import in_dependency_order
from bindlock.lower.passing import can_call

KEYWORDS = frozenset(
    "_ abstract as async await become box crate dyn false final fn gen impl in let loop macro match mod move mut "
    "override priv pub ref self Self super trait true try type typeof unsafe unsized use virtual where yield".split()
)
_PRIMITIVES = {
    "_Bool": "bool",
    "float": "f32",
    "double": "f64",
    "signed char": "c_schar",
    "unsigned char": "c_uchar",
    **{f"{sign}int{bits}_t": f"{sign or 'i'}{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "size_t": "usize",
    "uintptr_t": "usize",
    "intmax_t": "i64",
    "uintmax_t": "u64",
    **dict.fromkeys(("ssize_t", "ptrdiff_t", "intptr_t"), "isize"),
}
_SCALARS = {name: ctype for name, ctype in SCALARS.items() if name not in ("long double", "wchar_t")} | _PRIMITIVES
_RESERVED = KEYWORDS | {*_SCALARS.values(), "c_void", "Option", "None", "Some", "core", "str", "u128", "i128"}


class Accessor(NamedTuple):
    """A member of a record that is held as storage. A bit-field has a `width`, and `offset` in bits."""

    name: str
    setter: str
    type: str
    offset: int
    width: int | None
    reading: str


class RecordView(NamedTuple):
    """`size` is None for an opaque record. `offsets` are asserted at compile time."""

    name: str
    keyword: str
    repr: str
    fields: list[tuple[str, str]]
    size: int | None
    align: int
    offsets: list[tuple[str, int]]
    accessors: list[Accessor]


class Item(NamedTuple):
    link_name: str | None
    text: str


@dataclass
class SysModule:
    enums: list[tuple[str, str, bool]] = field(default_factory=list)
    constants: list[tuple[str, str, str]] = field(default_factory=list)
    aliases: list[tuple[str, str]] = field(default_factory=list)
    records: list[RecordView] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    reexports: list[tuple[str, str]] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


class RustSpeller:
    """`prefix` qualifies the header's own names."""

    def __init__(self, api: Api, prefix: str = "") -> None:
        self.api, self.types, self.prefix = api, api.types, prefix
        self.names = TypeAndValueNames(api, _RESERVED, bare_tags=True)
        # Rust won't let a parameter have the name of a constant or a tuple struct.
        values = [d.name for d in api.declarations if isinstance(d, Constant | Enum | Variable)]
        self.not_parameters = (
            KEYWORDS | {"None", "Some", "Ok", "Err"} | {self.names.of[n] for n in (*values, *api.enumerators)}
        )

    def has_scalar(self, type: Type) -> bool:
        scalar = self.types.scalar(type)
        return scalar is None or scalar.name in _SCALARS or scalar.name == "wchar_t"

    def can_call(self, signature: Signature) -> bool:
        types = (
            signature.result,
            *(p.type for p in signature.parameters if self.types.scalar(p.type) != Scalar("va_list")),
        )
        return can_call(self.types, signature) and all(map(self.has_scalar, types))

    def spell(self, type: Type, is_parameter: bool = False) -> str:
        if is_parameter and self.types.scalar(type) == Scalar("va_list"):
            return "*mut c_void"
        match type:
            case Qualified(inner):
                return self.spell(inner)
            case Named(name):
                enum = self.api.by_name[name]
                is_list = isinstance(enum, Enum) and not has_type_name(enum)
                return self.spell(self.types.scalar(type) or type) if is_list else self.prefix + self.names.of[name]
            case Scalar("wchar_t"):
                size, signed = self.types.target.wchar
                return f"{'i' if signed else 'u'}{size * 8}"
            case Scalar(name):
                return _SCALARS.get(name) or f"[u8; {self.types.size(type)}]"
            case Array(element, length):
                return f"[{self.spell(element)}; {length or 0}]"
            case Pointer(pointee):
                if isinstance(self.types.resolve(pointee), Signature):
                    return self.spell(pointee)
                target = self.spell(pointee) if self.has_scalar(pointee) else "c_void"
                return f"*{'const' if self.types.is_const(pointee) else 'mut'} {target}"
            case Signature(_, parameters, variadic) if self.can_call(type):
                parts = [self.spell(parameter.type, True) for parameter in parameters] + ["..."] * variadic
                return f'Option<unsafe extern "C" fn({", ".join(parts)}){self.arrow(type.result)}>'
            case Signature():
                return "*mut c_void"
        return "c_void"

    def signature(self, signature: Signature) -> str:
        pairs = zip(parameter_names(signature, self.not_parameters), signature.parameters, strict=True)
        parts = [f"{name}: {self.spell(parameter.type, True)}" for name, parameter in pairs]
        return f"({', '.join(parts + ['...'] * signature.variadic)}){self.arrow(signature.result)}"

    def arrow(self, result: Type) -> str:
        return "" if self.types.resolve(result) == VOID else f" -> {self.spell(result)}"


def lower_sys(speller: RustSpeller, flags: list[str]) -> SysModule:
    api, names, out = speller.api, speller.names, SysModule()
    forms = RecordForms(api)
    for declaration in in_dependency_order(api):
        name = names.of[declaration.name]
        match declaration:
            case Function(signature=signature) if not speller.can_call(signature):
                out.skipped.append(Skipped(declaration.name, "function", "Rust has no type for one of its values"))
            case Function(signature=signature):
                text = f"fn {name}{speller.signature(signature)}"
                out.items.append(Item(declaration.symbol if declaration.symbol != name else None, text))
            case Variable(type=type):
                text = f"static {'' if api.types.is_const(type) else 'mut '}{name}: {speller.spell(type)}"
                out.items.append(Item(declaration.symbol if declaration.symbol != name else None, text))
            case Alias(target=target) if all(skipped.name != target for skipped in out.skipped):
                out.reexports.append((names.of[target], name))
            case Typedef(type=type) if declaration.name not in names.merged:
                out.aliases.append((name, speller.spell(type)))
            case Record():
                out.records.append(_record(speller, forms, declaration))
            case Enum(type=integer, enumerators=members):
                if has_type_name(declaration):
                    out.enums.append((name, speller.spell(integer), declaration.name in flags))
                for member in members:
                    out.constants.append(
                        (names.of[member.name], *_value(speller, Named(declaration.name), member.value))
                    )
            case Constant(type=type, value=value):
                if isinstance(value, str) or api.types.callback(type) or not speller.has_scalar(type):
                    out.skipped.append(Skipped(declaration.name, "macro", "Rust has no constant of its type"))
                else:
                    out.constants.append((name, *_value(speller, type, value)))
    return out


def _value(speller: RustSpeller, type: Type, value: int | float | bytes) -> tuple[str, str]:
    if isinstance(value, bytes):
        text = "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\x{b:02x}" for b in value + b"\0")
        return f"&[u8; {len(value) + 1}]", f'b"{text}"'
    spelled, enum, info = speller.spell(type), speller.types.enum(type), speller.types.info(type)
    if isinstance(value, float):
        special = "NAN" if math.isnan(value) else "INFINITY" if value > 0 else "NEG_INFINITY"
        return spelled, repr(value) if math.isfinite(value) else f"{spelled}::{special}"
    if enum and has_type_name(enum):
        return spelled, f"{speller.names.of[enum.name]}({value})"
    if info is None:
        return spelled, f"{value}_usize as {spelled}"
    return spelled, str(bool(value)).lower() if info.kind == "bool" else str(value)


def _rust_align(speller: RustSpeller, type: Type) -> int:
    resolved = speller.types.resolve(type)
    if isinstance(resolved, Array):
        return _rust_align(speller, resolved.element)
    return speller.types.layout(resolved)[1] if speller.has_scalar(resolved) else 1


def _is_natural(speller: RustSpeller, record: Record) -> bool:
    """Whether `repr(C)`, with at most an `align`, gives the compiler's layout."""
    end = 0
    for member in record.fields or ():
        align = _rust_align(speller, member.type)
        if member.width is not None or align > record.align:
            return False
        if member.offset != (0 if record.is_union else round_up(end, align)):
            return False
        end = max(end, member.offset + speller.types.size(member.type))
    return bool(record.fields) and round_up(end, record.align) == record.size


def _record(speller: RustSpeller, forms: RecordForms, record: Record) -> RecordView:
    name, types = speller.names.of[record.name], speller.types
    if record.fields is None:
        return RecordView(name, "struct", "C", [("_opaque", "[u8; 0]")], None, 1, [], [])
    storage = forms.storage(record)
    if _is_natural(speller, record) and not (storage and record.name in forms.by_value):
        spellings = identifiers([member.name for member in record.fields if member.name], KEYWORDS)
        taken = set(spellings.values())
        labels = [spellings[f.name] if f.name else unused(f"anonymous{n}", taken) for n, f in enumerate(record.fields)]
        members = list(zip(labels, record.fields, strict=True))
        natural = max(_rust_align(speller, member.type) for member in record.fields)
        return RecordView(
            name,
            "union" if record.is_union else "struct",
            "C" if natural == record.align else f"C, align({record.align})",
            [(label, speller.spell(member.type)) for label, member in members],
            record.size,
            record.align,
            [(label, member.offset) for label, member in members],
            [],
        )
    parts = storage.parts if storage and record.name in forms.by_value else (Array(Scalar("uint8_t"), record.size),)
    fields = [(f"_storage{number}", speller.spell(part)) for number, part in enumerate(parts)]
    taken = set[str]()
    accessors = [_accessor(speller, member, taken) for member in types.members(record)]
    return RecordView(name, "struct", f"C, align({record.align})", fields, record.size, record.align, [], accessors)


def _accessor(speller: RustSpeller, member: Field, taken: set[str]) -> Accessor:
    name, setter = unused(member.name or "", taken, KEYWORDS), unused(f"set_{member.name}", taken)
    info, scalar = speller.types.info(member.type), speller.types.scalar(member.type)
    if member.width is None or info is None or scalar is None:
        return Accessor(name, setter, speller.spell(member.type), member.offset, None, "")
    integer, spare = speller.spell(scalar), 128 - member.width
    reading = f"((bits << {spare}) as i128 >> {spare}) as {integer}" if info.signed else f"bits as {integer}"
    return Accessor(
        name, setter, integer, member.position, member.width, "bits != 0" if info.kind == "bool" else reading
    )
