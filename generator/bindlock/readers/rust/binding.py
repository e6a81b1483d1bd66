"""Read the `extern "C"` blocks of a crate, and the types and constants beside them."""

import re
from pathlib import Path

from bindlock.diagnostics import BindlockError, Unchecked
from bindlock.files import shown
from bindlock.ir.api import Api
from bindlock.ir.binding import Binding, BoundConstant, BoundFunction, BoundVariable, ConstantGroup
from bindlock.readers.rust.items import Configuration, Item, parse, text
from bindlock.readers.rust.types import RustTypes, last_segment

_TYPE_ITEMS = ("type_item", "struct_item", "union_item", "enum_item")
_ITEM_LEVEL = ("source_file", "mod_item", "foreign_mod_item")


def read_rust(paths: list[Path], binding: Binding, header: Api) -> None:
    configuration = Configuration(header.target)
    types = RustTypes(binding, header, configuration)
    try:
        roots = [Item(parse(path), shown(path)) for path in paths]
        items = [item for root in roots for item in configuration.walk(root, root.node)]
        for item in items:
            _index(item, types)
        groups: dict[tuple[str, str], list[BoundConstant]] = {}
        for item in items:
            _read(item, types, binding, groups)
        types.finish()
    except RecursionError:
        raise BindlockError("it goes past the nesting limit", file=shown(paths[0]), hint="Simplify it.") from None
    for (_, owner), constants in groups.items():
        binding.groups.append(
            ConstantGroup(owner, "class" if owner else "module", tuple(constants), constants[0].location)
        )


def _parent_kind(item: Item) -> str:
    return item.parent.node.type if item.parent else ""


def _index(item: Item, types: RustTypes) -> None:
    kind = item.node.type
    if kind in _TYPE_ITEMS and _parent_kind(item) != "impl_item":
        types.items.setdefault(item.name, []).append(item)
    elif kind == "const_item":
        types.constants.setdefault(item.name, item)
    elif kind == "use_declaration":
        types.renames.update((alias, name) for name, alias in re.findall(r"(\w+)\s+as\s+(\w+)", text(item.node)))


def _read(item: Item, types: RustTypes, binding: Binding, groups: dict[tuple[str, str], list[BoundConstant]]) -> None:
    node, parent = item.node, item.parent
    if node.type == "expression_statement" and node.named_children:
        node = node.named_children[0]
    if node.type == "macro_invocation" and _parent_kind(item) in _ITEM_LEVEL:
        name = f"{last_segment(node.child_by_field_name('macro'))}!"
        binding.unchecked.append(Unchecked(name, "what a macro generates is not read", item.location))
    elif parent and parent.node.type == "foreign_mod_item":
        _extern(item, parent, types, binding)
    elif node.type == "enum_item":
        _enum(item, types, binding)
    elif node.type == "const_item" and item.name != "_":
        value = types.constant(item)
        is_associated = parent is not None and parent.node.type == "impl_item"
        owner = last_segment(parent.node.child_by_field_name("type")) if parent and is_associated else ""
        if value is not None and not (item.is_conditional and types.constants[item.name] is not item):
            groups.setdefault((item.file, owner), []).append(
                BoundConstant(_c_name(item.name, types.header), value, item.location)
            )
        elif item.name in types.header.by_name or item.name in types.header.enumerators:
            binding.unchecked.append(Unchecked(item.name, "its value can't be worked out", item.location))


def _c_name(name: str, header: Api) -> str:
    """A keyword has gained an underscore."""
    is_known = [each in header.by_name or each in header.enumerators for each in (name, name.rstrip("_"))]
    return name.rstrip("_") if is_known == [False, True] else name


def _extern(item: Item, block: Item, types: RustTypes, binding: Binding) -> None:
    if any('"Rust"' in text(child) for child in block.node.children if child.type == "extern_modifier"):
        return
    link, renamed = block.attributes.get("link", []), item.attributes.get("link_name", [])
    library = str(link[link.index("name") + 2 :][:1]) if "name" in link else str(block.location)
    symbol = str(renamed[0]).removeprefix("\\u{1}") if renamed else item.name
    if item.node.type == "function_signature_item":
        signature, maybe = types.signature(item.node, item.file), item.is_conditional
        binding.functions.append(
            BoundFunction(symbol, signature, item.location, library, optional=maybe, conditional=maybe)
        )
    elif item.node.type == "static_item":
        type = types.type(item.node.child_by_field_name("type"), item.file)
        binding.variables.append(BoundVariable(symbol, type, item.location, library, optional=item.is_conditional))


def _enum(item: Item, types: RustTypes, binding: Binding) -> None:
    constants = []
    value: int | None = -1
    for variant in types.configuration.children(item, item.node.child_by_field_name("body")):
        given = variant.node.child_by_field_name("value")
        found = types.value(given, item.file) if given else None if value is None else value + 1
        value = found if isinstance(found, int) else None
        constants.append(BoundConstant(variant.name, value, variant.location))
    if constants and "repr" in item.attributes:
        uses_c_names = any(constant.name in types.header.enumerators for constant in constants)
        binding.groups.append(
            ConstantGroup(item.name, "enum" if uses_c_names else "class", tuple(constants), item.location)
        )
