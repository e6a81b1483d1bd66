"""Every kind of finding: its id, its default severity and what it means. docs/rules.md is built from this."""

from typing import NamedTuple

from bindlock.diagnostics import Severity


class Rule(NamedTuple):
    severity: Severity
    explanation: str


BINDINGS = {
    "argument-count": Rule("error", "A function, callback or table slot takes another number of arguments."),
    "type-kind": Rule("error", "One side has an integer, a float, a pointer or a record where the other doesn't."),
    "scalar-width": Rule("error", "An integer or a float has another size."),
    "pointer-depth": Rule("error", "One side has more levels of pointer: `void *` for `T **`, or the reverse."),
    "pointee-width": Rule("error", "A pointer leads to a value of another size or kind."),
    "array-length": Rule("error", "An array has another number of elements."),
    "record-size": Rule("error", "A struct or a union has another size."),
    "field-missing": Rule("error", "The binding lacks a member, which moves or hides others."),
    "field-extra": Rule("error", "The binding has a member that the header doesn't."),
    "field-order": Rule("error", "Members stand in another order."),
    "field-offset": Rule("error", "A member lies at another offset, or a bit-field covers other bits."),
    "constant-value": Rule("error", "An enumerator or a constant has another value."),
    "not-in-header": Rule("error", "The header doesn't declare this function, variable or enumerator."),
    "renamed-symbol": Rule("error", "A macro or an asm label renames the symbol, and the binding has the old one."),
    "missing-restype": Rule("error", "With no `restype`, ctypes cuts a pointer, a float or a wide result to `int`."),
    "misspelt-attribute": Rule("error", "ctypes accepts and ignores a misspelt `argtypes` or `restype`."),
    "signedness": Rule("warning", "The size is right, but one side is signed and the other is not."),
    "int-for-bool": Rule("warning", "An integer stands for a `bool`."),
    "integer-stand-in": Rule("warning", "An integer of the same size stands for a pointer or a union."),
    "missing-argtypes": Rule("warning", "With no `argtypes`, ctypes passes every Python integer as an `int`."),
    "ignored-result": Rule("warning", "A result is ignored, or declared where the header has `void`."),
    "optional-not-in-header": Rule("warning", "The header doesn't declare a function that the binding guards."),
    "flexible-array": Rule("warning", "A placeholder stands for a flexible array."),
    "missing-enumerator": Rule("warning", "The binding mirrors an enum but lacks some of its members."),
    "enumerator-name": Rule("warning", "The header's enum has no member that matches this name."),
    "named-padding": Rule("warning", "The header has given names to what the binding has as reserved space."),
    "default-argument": Rule("note", "The header is C but for a C++ default argument."),
    "unused-ignore": Rule("warning", "An ignore in the configuration matches nothing any more."),
}
DRIFT = {
    "stale-file": Rule("error", "A generated file or a lock file is not what `generate` would write."),
    "missing-file": Rule("error", "A generated file or a lock file is missing."),
    "stray-file": Rule("error", "A generated package holds a file that `generate` doesn't write."),
    "unreadable-file": Rule("error", "A generated file can't be read back."),
    "not-bound": Rule("error", "The header declares something that the generated package lacks."),
    "header-changed": Rule("error", "A header is not the one that the lock file was made from."),
    "compiler": Rule("error", "The C compiler, reading the real header, disagrees with the IR."),
    "target": Rule("error", "One package can't be right on all of the spec's targets."),
}
CHANGES = {
    "removed-symbol": Rule("error", "A function or a variable is gone, so compiled callers fail to link."),
    "removed-name": Rule("error", "A type, a member or a constant is gone, so source that names it breaks."),
    "source-change": Rule("error", "The ABI is the same, but source may no longer compile."),
    "version-change": Rule("note", "A macro that states the library's version has a new value."),
    "added": Rule("note", "A declaration is new."),
}
RULES = BINDINGS | DRIFT | CHANGES

_PAGE = """\
# Rules

Built from `generator/bindlock/rules.py` by `make format`. [Audits](audit.md#configuration) can change a
rule's severity or ignore a finding.

## A binding against its header

Typedefs are resolved on both sides first. These are no fault: `void *` for `T *`, and `T *` or `c_char_p` for
`void *`, where `T` is no pointer; `int` for an enum; `const`; other names; the binding's own constants; binding
only part of the header.

{}

## A generated package (`check`)

`check` also applies the rules above to what it reads back.

{}

## Two versions of a header (`diff`)

A changed signature, layout or value is reported under the first table's rules.

{}
"""


def page() -> str:
    head = "| rule | severity | meaning |\n|---|---|---|"
    row = "\n| `{}` | {} | {} |".format
    groups = (BINDINGS, DRIFT, CHANGES)
    return _PAGE.format(*(head + "".join(row(name, *rule) for name, rule in group.items()) for group in groups))


if __name__ == "__main__":
    print(page(), end="")
