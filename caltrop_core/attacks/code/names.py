"""Finds each name in a block of code, and what it stands for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import regex

from caltrop_core.attacks.code.languages import Grammar
from caltrop_core.attacks.code.parts import is_comment, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

Kind = Literal["local", "fixed", "imported"]
WORD = regex.compile(r"[^\W\d]\w*")
_DOTS = (".", "?.", "::", "&.")
_ARGUMENTS = ("argument_list", "arguments", "value_arguments")
_FUNCTION = regex.compile(r"lambda|arrow_function|function_expression|func_literal|closure_expression")
_IMPORT = regex.compile(r"(?:await )?(?:require|import)\(")
_CALLEE = regex.compile(r"(?r)[\w.]*\Z")
_CONSTRUCTORS = ("__init__", "__construct")
# The longest place that a grammar names has so many steps.
_DEPTH = 5


@dataclass
class Scope:
    outer: "Scope | None" = None
    node_type: str = ""
    name: str = ""
    is_class: bool = False
    kinds: dict[str, Kind] = field(default_factory=dict)
    # For each name, the byte from which it has a value.
    since: dict[str, int] = field(default_factory=dict)

    def bind(self, name: str, kind: Kind, since: int) -> None:
        if self.kinds.get(name, "local") == "local":
            self.kinds[name] = "fixed" if self.is_class and kind == "local" else kind
        self.since.setdefault(name, since)


@dataclass(frozen=True)
class Use:
    name: str
    start: int
    scope: Scope
    binds: Kind | None = None
    # How it is written under a new name.
    form: str = "{new}"

    @property
    def end(self) -> int:
        return self.start + len(self.name.encode())


class Names:
    """Scopes are whole functions. That is enough, since a name gets the same new one in every scope."""

    def __init__(self, grammar: Grammar, root: "Node") -> None:
        self.grammar, self.module, self._source = grammar, Scope(), root.text or b""
        self._offset = root.start_byte
        self.uses: list[Use] = []
        # Each keyword argument, with what is called.
        self.keywords: list[tuple[Use, str]] = []
        # Each parameter, with its function's name and whether that is a method.
        self.parameters: set[tuple[str, str, bool]] = set()
        self.verbatim: set[str] = set()
        self.comments: list[Node] = []
        self._reflects = bool(grammar.reflection and regex.search(grammar.reflection, text_of(root)))
        waiting: list[tuple[Node, tuple[str, ...], Scope]] = [(root, (), self.module)]
        while waiting:
            node, path, scope = waiting.pop()
            scope = self._visit(node, path, scope)
            for index, child in reversed(list(enumerate(node.children))):
                step = ".".join(filter(None, [node.type, node.field_name_for_child(index)]))
                waiting += [(child, (*path[1 - _DEPTH :], step), scope)] if child.is_named else []
        for use in self.uses:
            self._check_order(use)

    def kind_of(self, name: str, scope: Scope | None) -> Kind | None:
        """None for a name that the block does not bind there."""
        innermost = scope
        while scope:
            if name in scope.kinds and (scope is innermost or self.grammar.sees_fields or not scope.is_class):
                return scope.kinds[name]
            scope = scope.outer
        return None

    def _check_order(self, use: Use) -> None:
        """In `sum = sum(prices)`, or `size = size` in a class, one name stands for two things."""
        if use.binds or use.start >= use.scope.since.get(use.name, 0):
            return
        outer = self.kind_of(use.name, use.scope.outer)
        if use.scope.is_class and outer == "local" and not self.grammar.sees_fields:
            self.verbatim.add(use.name)
        elif outer != "local" and (outer or self.grammar.is_builtin(use.name)):
            use.scope.bind(use.name, "fixed", 0)

    def _visit(self, node: "Node", path: tuple[str, ...], scope: Scope) -> Scope:
        grammar = self.grammar
        places = [">".join(path[start:]) for start in range(len(path))]
        # A bare `PARENT` picks only names, since it would read as the type of the node itself.
        own = {node.type, *(p for p in places if "." in p), *(f"{p}>{node.type}" for p in places)}
        if is_comment(node) or (node.type == "string" and path[-1:] == ("expression_statement",)):
            self.comments.append(node)
        elif self._reflects and "string" in node.type and not node.named_child_count:
            self.verbatim.update(WORD.findall(text_of(node)))
        for _, text in _groups(grammar.verbatim, own, node):
            self.verbatim.update(WORD.findall(text))
        self.uses += [Use(name, start, scope) for start, name in _groups(grammar.templates, own, node)]
        for start, name in _groups(grammar.declarations, own, node):
            scope.bind(name, "local", start)
            self.uses.append(Use(name, start, scope, "local"))
        if own & grammar.names and not node.named_child_count:
            self._name(node, set(places), scope)
        elif own & (grammar.scopes | grammar.classes):
            name = text_of(node.child_by_field_name("name"))
            return Scope(scope, node.type, name, is_class=node.type in grammar.classes)
        return scope

    def _name(self, node: "Node", places: set[str], scope: Scope) -> None:
        grammar, name, parent = self.grammar, text_of(node), node.parent
        assert parent
        before, after = node.prev_sibling, node.next_sibling
        if places & grammar.keyword and after and after.type in ("=", ":"):
            self.keywords.append((Use(name, node.start_byte, scope), self._callee(node)))
            self.verbatim.update([name] if self._reflects else [])
            return
        if not places & grammar.imported and (places & grammar.member or (before and before.type in _DOTS)):
            return
        kind, home, since = self._binding(node, places, scope)
        if kind:
            home.bind(name, kind, since)
            if "parameter" in "".join(max(places, key=len).split(">")[-2:]):
                owner = scope.outer if scope.outer and scope.outer.is_class else None
                is_constructor = owner and scope.name in (*_CONSTRUCTORS, owner.name)
                function = owner.name if owner and is_constructor else scope.name
                self.parameters.add((name, function, bool(owner and not is_constructor)))
        is_labelled = parent.child_by_field_name("external_name")
        forms = [form for place, form in grammar.shorthand.items() if place in places and not is_labelled]
        if not (kind and kind != "local" and home is not scope):
            self.uses.append(Use(name, node.start_byte, scope, kind, *forms[:1]))
        else:
            self.uses.append(Use(name, node.start_byte, home, kind))

    def _binding(self, node: "Node", places: set[str], scope: Scope) -> tuple[Kind | None, Scope, int]:
        """What the name is bound as, in which scope, and from which byte on."""
        grammar, start = self.grammar, node.start_byte
        if places & grammar.hoisted:
            while scope.outer and scope.node_type.endswith(("comprehension", "generator_expression")):
                scope = scope.outer
            return "local", scope, start
        if places & grammar.outermost:
            return "local", self.module, 0
        if places & grammar.local:
            value = _value(node)
            if value and _IMPORT.match(text_of(value)):
                return "imported", scope, 0
            is_function = value and _FUNCTION.fullmatch(value.type)
            return "fixed" if is_function else "local", scope, value.end_byte if value else start
        if places & grammar.defined:
            return "fixed", scope.outer or scope, 0
        return (
            "imported" if places & grammar.imported else "fixed" if places & grammar.fixed else None,
            scope,
            0,
        )

    def _callee(self, node: "Node") -> str:
        while node.parent and node.type not in _ARGUMENTS:
            node = node.parent
        end = node.start_byte - self._offset
        found = _CALLEE.search(self._source[max(0, end - 200) : end].decode(errors="ignore").rstrip())
        return found[0] if found else ""


def _value(node: "Node") -> "Node | None":
    """What is assigned to a name, or to the pattern that it stands in."""
    parent = node.parent
    while parent and parent.parent and ("pattern" in parent.type or parent.type == "expression_list"):
        parent = parent.parent
    return parent and (parent.child_by_field_name("value") or parent.child_by_field_name("right"))


def _groups(patterns: Mapping[str, str], picks: set[str], node: "Node") -> Iterator[tuple[int, str]]:
    """The group that took part in each match, or else all of it, with its first byte."""
    for pick in sorted(picks & patterns.keys()):
        text = text_of(node)
        for match in regex.finditer(patterns[pick], text):
            group = match.lastindex or 0
            yield node.start_byte + len(text[: match.start(group)].encode()), match[group]
