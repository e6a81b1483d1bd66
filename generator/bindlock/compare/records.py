"""Compare two records. A fault that moves many members is one finding, which names its cause."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from bindlock.compare.values import UNKNOWN, Mismatch, ValueComparer, size_of
from bindlock.diagnostics import plural
from bindlock.ir.api import Types
from bindlock.ir.declarations import Field, Record
from bindlock.ir.types import VOID, Array, Type

_PADDING = re.compile(
    r"(?i)_*(pad|padding|reserved|rsvd?|unused|spare|dummy|filler|align|storage|opaque)[\d_]*|.*_(pad|padding|reserved)\d*"
)
_STORAGE = re.compile(r"(?i)_.*(storage|opaque|bitfield|align).*")
_WIDTH_RULES = ("scalar-width", "type-kind", "array-length", "record-size", "pointer-depth")
_LEAVES_PER_ARRAY = 64


class Fault(NamedTuple):
    """`wants` and `has` are the members at fault, where there are such."""

    mismatch: Mismatch
    wants: Field | None
    has: Field | None


def member_key(name: str | None) -> str:
    return (name or "").replace("_", "").lower()


def _is_padding(member: Field) -> bool:
    return bool(_PADDING.fullmatch(member.name or "") or _STORAGE.fullmatch(member.name or ""))


def _without(members: list[Field], paired: list[Field]) -> list[Field]:
    taken = set(map(id, paired))
    return [member for member in members if id(member) not in taken]


def _names(members: list[Field]) -> str:
    return ", ".join(member.name or "?" for member in members)


class RecordComparison:
    def __init__(self, values: ValueComparer, wants: Record, has: Record) -> None:
        self.values, self.header, self.binding = values, values.header, values.binding
        self.wants, self.has = wants, has
        self.wanted, self.held = self.header.members(wants), self.binding.members(has)
        self.pairs = self._pairs()
        self.absent = _without(self.wanted, [a for a, _ in self.pairs])
        self.extra = _without(self.held, [b for _, b in self.pairs])

    def _pairs(self) -> list[tuple[Field, Field]]:
        """Members of one name, or failing that, of one name but for case and underscores."""
        exact = {member.name: member for member in self.wanted}
        names = {member.name for member in self.held}
        loose = [member for member in self.wanted if member.name not in names]
        counts = Counter(member_key(member.name) for member in loose)
        by_key = {key: member for member in loose if counts[key := member_key(member.name)] == 1}
        found = ((exact.pop(f.name, None) or by_key.pop(member_key(f.name), None), f) for f in self.held)
        return [(a, b) for a, b in found if a and not self._is_shrunk_padding(a, b)]

    def _is_shrunk_padding(self, wants: Field, has: Field) -> bool:
        """Reserved space gives way to new members, so it needn't match its namesake."""
        differs = bool(self.has.size) and self._span(self.header, wants) != self._span(self.binding, has)
        return differs and _is_padding(has)

    def _fault(self, rule: str, detail: str, wants: Field | None = None, has: Field | None = None) -> Fault:
        return Fault(Mismatch(rule, VOID, VOID, detail=detail), wants, has)

    def _types(self, wants: Field, has: Field) -> list[Fault]:
        if wants.width is None and has.width is None:
            return [Fault(mismatch, wants, has) for mismatch in self.values.compare(wants.type, has.type, "member")]
        widths = [
            f.width or 8 * (size_of(types, f.type) or 0) for f, types in ((wants, self.header), (has, self.binding))
        ]
        if widths[0] != widths[1] and self.has.size:
            return [
                self._fault(
                    "field-offset", f"it has {widths[0]} bits in the header, {widths[1]} in the binding", wants, has
                )
            ]
        return []

    def by_name(self) -> list[Fault]:
        """For a record that the C compiler lays out: only the members that it names must be right."""
        faults = [self._fault("field-extra", "the header has no such member", None, member) for member in self.extra]
        return faults + [fault for pair in self.pairs for fault in self._types(*pair)]

    def by_layout(self) -> list[Fault]:
        faults = [fault for pair in self.pairs for fault in self._types(*pair)]
        if moved := [(a, b) for a, b in self.pairs if a.position != b.position]:
            return self._displacement(moved, faults)
        placed = [fault for member in self.extra for fault in self._by_position(member)]
        uncovered = [] if self.wants.is_union else [f for f in self.absent if not self._is_covered(f)]
        sizes = f"the record is {self.has.size} bytes in the binding, {self.wants.size} in the header"
        is_placeholder = any(fault.mismatch.rule == "flexible-array" for fault in faults + placed)
        if self.has.size == self.wants.size or is_placeholder:
            detail = "the header has a member where the binding has padding"
            return faults + placed + [self._fault("named-padding", detail, member) for member in uncovered]
        if any(fault.mismatch.rule in _WIDTH_RULES for fault in faults) or self._inherits_size():
            return faults + placed
        if len(self.wanted) == len(self.held) and any(fault.mismatch.rule in _WIDTH_RULES for fault in placed):
            return faults + placed[:1]
        # With other names on each side, the first member that differs is the best guess at the cause.
        first = next((fault for fault in placed if fault.mismatch.rule not in (UNKNOWN, "signedness")), None)
        if uncovered and not first:
            return [
                *faults,
                self._fault("field-missing", f"the binding lacks {_names(uncovered)}: {sizes}", uncovered[0]),
            ]
        if first and len(self.wanted) != len(self.held):
            rule = "field-missing" if len(self.wanted) > len(self.held) else "field-extra"
            counts = f"the binding has {plural(len(self.held), 'member')}, the header {len(self.wanted)}"
            return [*faults, self._fault(rule, f"{counts}, and they differ from here: {sizes}", first.wants, first.has)]
        return [*faults, self._fault("record-size", sizes)]

    def _inherits_size(self, before: int | None = None) -> bool:
        """Whether a member is a record of the wrong size, which is reported under its own name."""
        return any(
            self.header.record(_element(self.header, a.type))
            and size_of(self.header, a.type) != size_of(self.binding, b.type)
            for a, b in self.pairs
            if before is None or a.position < before
        )

    def _displacement(self, moved: list[tuple[Field, Field]], faults: list[Fault]) -> list[Fault]:
        wants, has = min(moved, key=lambda pair: min(pair[0].position, pair[1].position))
        shift = has.position - wants.position
        distance = plural(abs(shift) // 8, "byte") if shift % 8 == 0 else plural(abs(shift), "bit")
        effect = f"{wants.name} is {distance} {'late' if shift > 0 else 'early'}"
        effect += f", and {plural(len(moved) - 1, 'other member')} displaced too" * (len(moved) > 1)
        order = [a.position for a, b in sorted(self.pairs, key=lambda pair: (pair[1].position, pair[0].position))]
        if order != sorted(order):
            return [*faults, self._fault("field-order", f"the members are in another order: {effect}", wants, has)]
        is_before = (
            f.wants and f.wants.position <= wants.position
            for f in faults
            if f.mismatch.rule in (*_WIDTH_RULES, "field-offset")
        )
        if any(is_before) or self._inherits_size(wants.position):
            return faults
        absent = [member for member in self.absent if member.position < wants.position]
        extra = [member for member in self.extra if member.position < has.position]
        if len(absent) > len(extra):
            culprits = [f for f in absent if all(other.position != f.position for other in extra)] or absent
            later = [member for member in self.absent if member.position > wants.position]
            also = f"; it also lacks {_names(later)}" if later and len(self.extra) == len(extra) else ""
            detail = f"the binding lacks {_names(culprits)}, so {effect}{also}"
            return [*faults, self._fault("field-missing", detail, culprits[0])]
        if len(extra) > len(absent):
            detail = f"the binding has {_names(extra)} where the header doesn't, so {effect}"
            return [*faults, self._fault("field-extra", detail, None, extra[0])]
        return [*faults, self._fault("field-offset", effect, wants, has)]

    def _span(self, types: Types, member: Field) -> tuple[int, int]:
        return member.position, member.position + (member.width or 8 * (size_of(types, member.type) or 0))

    def _is_covered(self, wanted: Field) -> bool:
        start, end = self._span(self.header, wanted)
        spans = (self._span(self.binding, member) for member in self.held)
        return start == end or _is_padding(wanted) or any(first < end and start < last for first, last in spans)

    def _by_position(self, has: Field) -> list[Fault]:
        """A member of the binding that has another name than any in the header."""
        start, end = self._span(self.binding, has)
        under = [
            f
            for f in self.wanted
            if (span := self._span(self.header, f))[0] < end and start < max(span[1], span[0] + 1)
        ]
        named = [member for member in under if not _is_padding(member)]
        if _is_padding(has):
            if not named or _STORAGE.fullmatch(has.name or "") or self.wants.is_union or end > self.wants.size * 8:
                return []
            return [
                self._fault(
                    "named-padding", f"the header has {_names(named)} where the binding has {has.name}", named[0], has
                )
            ]
        if not named or (has.width is None and all(member.width for member in named)):
            is_outside = not under and end > start and end > self.wants.size * 8
            return [self._fault("field-extra", "the header has no such member", None, has)] if is_outside else []
        if grouped := self._grouped(has):
            return [fault for pair in grouped for fault in self._types(*pair)]
        level = [member for member in named if member.position == start]
        alike = [
            f
            for f in level
            if self._span(self.header, f)[1] == end and _kind(self.header, f.type) == _kind(self.binding, has.type)
        ]
        if len(alike) == 1 and len(level) == 1:
            return self._types(alike[0], has)
        if len(level) == 1 and (
            size_of(self.header, level[0].type) == 0
            or (_kind(self.header, level[0].type), _kind(self.binding, has.type)) == ("leaf", "leaf")
        ):
            return self._types(level[0], has)
        # One side groups what the other spells out, or there is a union: each scalar must find its like.
        for offset, type in _leaves(self.binding, has.type, has.offset):
            candidates = [leaf for f in self.wanted for leaf in _leaves_at(self.header, f.type, offset - f.offset)]
            # Comparing pointers to records pairs them, so only the likeliest of a union's may be tried.
            if self.binding.record(self.binding.pointee(type) or VOID) and len(candidates) > 1:
                likeliest = max(candidates, key=partial(self._likeness, has=type))
                if self._likeness(likeliest, type):
                    candidates = [likeliest]
                elif any(map(self.header.pointee, candidates)):
                    continue
            results = [self.values.compare(each, type, "member") for each in candidates]
            if size_of(self.binding, type) != 1 and all(results):
                if results:
                    return [
                        Fault(mismatch, named[0], has)
                        for mismatch in min(results, key=lambda found: found[0].rule in _WIDTH_RULES)
                    ]
                return [self._fault("field-offset", f"the header has no member at offset {offset}", named[0], has)]
        return []

    def _grouped(self, has: Field) -> list[tuple[Field, Field]]:
        """The pairs, if the binding has only given a name to one of the header's anonymous records."""
        record, pairs = self.binding.record(has.type), []
        for member in self.binding.members(record) if record else ():
            member = replace(member, offset=has.offset + member.offset)
            place = member_key(member.name), member.position
            twin = next((f for f in self.absent if (member_key(f.name), f.position) == place), None)
            if twin is None:
                return []
            pairs.append((twin, member))
        return pairs

    def _likeness(self, wants: Type, has: Type) -> int:
        """How many members' names the records behind two pointers share."""
        records = (
            self.header.record(self.header.pointee(wants) or VOID),
            self.binding.record(self.binding.pointee(has) or VOID),
        )
        names = [{member_key(f.name) for f in each.fields or ()} if each else set() for each in records]
        return len(names[0] & names[1])


def _kind(types: Types, type: Type) -> str:
    return "array" if isinstance(types.resolve(type), Array) else "record" if types.record(type) else "leaf"


def _element(types: Types, type: Type) -> Type:
    while isinstance(array := types.resolve(type), Array):
        type = array.element
    return type


def _leaves(types: Types, type: Type, offset: int) -> Iterator[tuple[int, Type]]:
    resolved = types.resolve(type)
    if record := types.record(resolved):
        for member in types.members(record):
            if member.width is None and not _is_padding(member):
                yield from _leaves(types, member.type, offset + member.offset)
    elif isinstance(resolved, Array):
        size = size_of(types, resolved.element) or 0
        many = _LEAVES_PER_ARRAY if _kind(types, resolved.element) == "leaf" else 2
        for index in range(min(resolved.length or 0, many)):
            yield from _leaves(types, resolved.element, offset + index * size)
    else:
        yield offset, type


def _leaves_at(types: Types, type: Type, offset: int) -> Iterator[Type]:
    resolved, size = types.resolve(type), size_of(types, type) or 0
    if not 0 <= offset < size:
        return
    if record := types.record(resolved):
        for member in types.members(record):
            yield from _leaves_at(types, member.type, offset - member.offset)
    elif isinstance(resolved, Array):
        yield from _leaves_at(types, resolved.element, offset % (size // (resolved.length or 1)))
    elif offset == 0:
        yield type
