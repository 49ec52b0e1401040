"""The grammars, which ship inside their wheels, and what they call things."""

import builtins
from functools import cache
from importlib import import_module, resources
from typing import TYPE_CHECKING, Annotated, Literal

import yaml
from pydantic import BeforeValidator

from caltrop_core.settings import Settings

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

Words = Annotated[frozenset[str], BeforeValidator(str.split)]


class Grammar(Settings):
    """A node is picked by its type, or by its place: `PARENT` or `PARENT.FIELD`, after any `ANCESTOR>`."""

    name: str
    # What else a fence may call the language.
    tags: Words = frozenset()
    # By default, tree_sitter_NAME.language.
    loader: str | None = None
    style: Literal["camel", "snake"] = "camel"
    # Whether an untagged block may be taken for it. Some grammars accept almost any text.
    guessed: bool = True
    # Names that mean something without being declared.
    reserved: Words = frozenset()

    names: Words = frozenset({"identifier"})
    scopes: Words = frozenset()
    # Scopes whose variables are attributes, and whether a method sees those without a receiver.
    classes: Words = frozenset()
    sees_fields: bool = True

    # Where a variable is bound: in its scope, in the function around a comprehension, or in the module.
    local: Words
    hoisted: Words = frozenset()
    outermost: Words = frozenset()
    # Where a name is bound that stays. One that is `defined` names the scope in which it stands.
    defined: Words = frozenset()
    fixed: Words = frozenset()
    imported: Words = frozenset()
    # Where a name is no variable, besides after a dot.
    member: Words = frozenset()
    keyword: Words = frozenset()
    # Where a name is both a variable and a label, and how the two are written apart.
    shorthand: dict[str, str] = {}

    # Patterns for a node's text. Their groups are uses that the grammar misses, bindings that it misses,
    # and text whose names must stay as they are.
    templates: dict[str, str] = {}
    declarations: dict[str, str] = {}
    verbatim: dict[str, str] = {}
    # Code that may reach a variable through a string.
    reflection: str | None = None

    def is_builtin(self, name: str) -> bool:
        return name in self.reserved or (self.name == "python" and hasattr(builtins, name))

    def is_keyword(self, name: str) -> bool:
        return self.is_builtin(name) or _is_keyword(self.name.replace("tsx", "typescript"), name)

    def parse(self, code: bytes) -> "Node":
        return _parser(self.loader or f"tree_sitter_{self.name}.language").parse(code).root_node


@cache
def _is_keyword(language: str, name: str) -> bool:
    from pygments import lexers, token

    return any(
        token.is_token_subtype(kind, token.Keyword)
        for kind, _ in lexers.get_lexer_by_name(language).get_tokens(f"{name} x")
    )


@cache
def _parser(loader: str) -> "Parser":
    from tree_sitter import Language, Parser

    module, function = loader.split(".")
    return Parser(Language(getattr(import_module(module), function)()))


@cache
def grammars() -> dict[str, Grammar]:
    """By every tag, the commonest languages first."""
    given = yaml.safe_load((resources.files(__package__) / "languages.yaml").read_text())
    found = [Grammar(name=name, **fields) for name, fields in given.items()]
    return {tag: grammar for grammar in found for tag in (grammar.name, *sorted(grammar.tags))}
