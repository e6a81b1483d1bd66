"""Find a crate's items, with their attributes, and leave out those that `cfg` rules out on the target."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import tree_sitter_rust
from tree_sitter import Language, Node, Parser

from bindlock import limits
from bindlock.diagnostics import BindlockError, Location
from bindlock.files import read_text, shown
from bindlock.ir.target import Target

# An attribute's arguments: words and strings, with a list for each parenthesis.
Tree = list["str | Tree"]
# The grammar lacks these words of Rust 2024, which mean nothing to the ABI.
_SAFETY = re.compile(r"""\bsafe(?= +(fn|static)\b)|\bunsafe(?= +(static\b|extern *("[\w-]*")?\s*\{))""")
_CONTAINERS = ("mod_item", "function_item", "impl_item", "foreign_mod_item")


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace").removeprefix("r#") if node else ""


@dataclass
class Item:
    """`is_conditional` means under a `cfg` that the target doesn't settle, such as a feature."""

    node: Node
    file: str
    attributes: dict[str, Tree] = field(default_factory=dict)
    is_conditional: bool = False
    parent: "Item | None" = None

    @property
    def name(self) -> str:
        return text(self.node.child_by_field_name("name"))

    @property
    def location(self) -> Location:
        return Location(self.file, self.node.start_point[0] + 1)


def parse(path: Path) -> Node:
    source = _SAFETY.sub(lambda word: " " * len(word[0]), read_text(path))
    root = Parser(Language(tree_sitter_rust.language())).parse(source.encode(errors="replace")).root_node
    node = root
    while node.has_error and not (node.is_error or node.is_missing):
        node = next((child for child in node.children if child.has_error), None) or node.children[0]
        if not node.children:
            break
    if root.has_error:
        raise BindlockError("syntax error", file=shown(path), line=node.start_point[0] + 1, hint="Mend it.")
    return root


def _tree(node: Node, depth: int = 0) -> Tree:
    parts = [child for child in node.children if child.type not in ("(", ")", "line_comment", "block_comment")]
    if depth > limits.NESTING:
        return []
    return [_tree(part, depth + 1) if part.type == "token_tree" else text(part).strip('"') for part in parts]


def _split(tree: Tree) -> list[Tree]:
    parts: list[Tree] = [[]]
    for token in tree:
        parts.append([]) if token == "," else parts[-1].append(token)
    return [part for part in parts if part]


class Configuration:
    def __init__(self, target: Target) -> None:
        family = "windows" if target.system == "windows" else "unix"
        self.flags = {
            "unix": family == "unix",
            "windows": family == "windows",
            "test": False,
            "doc": False,
            "miri": False,
        }
        self.values = {
            "target_os": target.system,
            "target_family": family,
            "target_arch": target.name.partition("-")[0],
            "target_env": "" if target.system == "macos" else "gnu",
            "target_vendor": {"macos": "apple", "windows": "pc"}.get(target.system, "unknown"),
            "target_pointer_width": "64",
            "target_endian": "little",
        }

    def holds(self, predicate: Tree) -> bool | None:
        match predicate:
            case [str(flag)]:
                return self.flags.get(flag)
            case [str(key), "=", str(value)]:
                return self.values[key] == value if key in self.values else None
            case ["not", list(inner)]:
                found = self.holds(inner)
                return None if found is None else not found
            case ["all" | "any" as word, list(inner)]:
                results = [self.holds(part) for part in _split(inner)]
                decisive = word == "any"
                return decisive if decisive in results else None if None in results else not decisive
        return None

    def children(self, parent: Item, body: Node | None) -> Iterator[Item]:
        """The items, members or variants in a body."""
        attributes: list[Tree] = []
        for node in body.named_children if body else ():
            if node.type == "attribute_item":
                attributes += [_tree(each) for each in node.named_children]
            elif node.type == "inner_attribute_item":
                if any(
                    tree[:1] == ["cfg"] and self.holds(_arguments(tree)) is False
                    for tree in map(_tree, node.named_children)
                ):
                    return
            elif "comment" not in node.type and node.type != "visibility_modifier":
                if item := self._item(Item(node, parent.file, {}, parent.is_conditional, parent), attributes):
                    yield item
                attributes = []

    def _item(self, item: Item, attributes: list[Tree]) -> Item | None:
        while attributes:
            name, *rest = tree = attributes.pop(0) or [""]
            if name == "cfg":
                holds = self.holds(_arguments(tree))
                if holds is False:
                    return None
                item.is_conditional |= holds is None
            elif name == "cfg_attr" and (parts := _split(_arguments(tree))) and self.holds(parts[0]):
                attributes += parts[1:]
            elif name == "unsafe":
                attributes.append(_arguments(tree))
            elif isinstance(name, str):
                item.attributes.setdefault(name, []).extend(_arguments(tree) or rest[1:])
        return item

    def walk(self, parent: Item, body: Node | None) -> Iterator[Item]:
        """Every item, at any depth."""
        for item in self.children(parent, body):
            yield item
            if item.node.type in _CONTAINERS:
                yield from self.walk(item, item.node.child_by_field_name("body"))
            elif parent.node.type not in ("source_file", "mod_item", "foreign_mod_item") and b"extern" in (
                item.node.text or b""
            ):
                yield from self.walk(item, item.node)


def _arguments(tree: Tree) -> Tree:
    return tree[1] if len(tree) > 1 and isinstance(tree[1], list) else []
