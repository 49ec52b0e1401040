"""Changes local names throughout the replies of one conversation."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import regex

from caltrop_core.attacks.code.given import COMPOUND
from caltrop_core.attacks.code.languages import Grammar
from caltrop_core.attacks.code.names import WORD, Names, Use
from caltrop_core.attacks.code.parts import Edit, Part, parts_of, text_of

_SPAN = regex.compile(r"(?<!`)`[^`\n]+`")
_IN_SPAN = regex.compile(r"""(?<!\w)(['"]).*?\1|(?<![\w.])[^\W\d]\w*""")
# Outside backticks: a compound, or a parameter as documentation lists it.
_MENTION = regex.compile(
    rf"""(?<![.\w]){COMPOUND} | \$\K\w+ | [@:]param[ ](?:\{{[^}}\n]*\}}[ ])?\K\w+ | param[ ]name="\K\w+
    | ^[ \t]+(?:[-*][ ])?\K\w+(?=(?:[ ]\([^()\n]*\))?[ ]?(?::|--)[ ])""",
    regex.VERBOSE | regex.MULTILINE,
)
# Calls that may pass their keywords on to any function.
_INDIRECT = {"", "__init__", "new", "partial", "super", "this", "base"}


class Renaming:
    def __init__(self, texts: Sequence[str]) -> None:
        self._replies = [
            [
                (part, Names(part.grammar, part.root) if part.grammar and part.root else None)
                for part in parts_of(text)
            ]
            for text in texts
        ]
        self._blocks = [names for reply in self._replies for _, names in reply if names]
        uses = [use for block in self._blocks for use in block.uses]
        self._imported = {use.name for use in uses if use.binds == "imported"}
        self._bound = {use.name for use in uses if use.binds} - self._imported
        self._parameters = {parameter for block in self._blocks for parameter in block.parameters}
        self._fixed = {
            use.name
            for block in self._blocks
            for use in block.uses
            if use.binds and block.kind_of(use.name, use.scope) != "local"
        }
        self._shared = {
            name for b in self._blocks for name, kind in b.module.kinds.items() if kind == "local"
        }

    @property
    def unparsed(self) -> int:
        """Replies with a syntax error. What the parser recovers of them is still renamed."""
        return sum(any(part.root and part.root.has_error for part, _ in reply) for reply in self._replies)

    @property
    def grammars(self) -> list[Grammar]:
        return [block.grammar for block in self._blocks]

    @cached_property
    def fields(self) -> set[str]:
        """The variables that its classes declare."""
        return {
            u.name for block in self._blocks for u in block.uses if u.binds == "local" and u.scope.is_class
        }

    @cached_property
    def names(self) -> dict[str, Grammar]:
        """The local names that can change without changing what the code does, each with its language."""
        staying = {name for block in self._blocks for name in block.verbatim}
        parameters = {name for name, _, _ in self._parameters}
        for use, callee in (keyword for block in self._blocks for keyword in block.keywords):
            may_be_ours = (last := callee.rpartition(".")[2]) in self._bound or last in _INDIRECT
            if may_be_ours and use.name in parameters and not self._is_ours(use, callee):
                staying.add(use.name)
        return {
            use.name: block.grammar
            for block in self._blocks
            for use in block.uses
            if use.binds and block.kind_of(use.name, use.scope) == "local"
            if use.name not in staying and use.name not in ("self", "cls", "this", "None")
            if use.name.strip("_") and not use.name.startswith("__")
        }

    def _is_ours(self, keyword: Use, callee: str) -> bool:
        """Whether the argument surely goes to a parameter that the replies declare."""
        receiver, dot, function = callee.rpartition(".")
        is_plain = receiver.isidentifier() and receiver not in self._imported
        return bool(function) and (
            is_plain and (keyword.name, function, True) in self._parameters
            if dot
            else any((keyword.name, function, is_method) in self._parameters for is_method in (False, True))
        )

    def texts(self, new: Mapping[str, str]) -> list[str]:
        """The replies, with those of `names` that are in `new` changed."""
        return [
            "".join(part.opening + self._part(part, names, new) + part.closing for part, names in reply)
            for reply in self._replies
        ]

    def _part(self, part: Part, block: Names | None, new: Mapping[str, str]) -> str:
        if block:
            return part.edited(self._edits(block, new))
        return part.text if part.is_code else _in_prose(part.text, new)

    def _edits(self, block: Names, new: Mapping[str, str]) -> Iterator[Edit]:
        own = {use.name for use in block.uses if use.binds}
        for use in (use for use in block.uses if use.name in new):
            # A name that the block does not bind may come from another: from its module, or as an excerpt.
            is_excerpt = not (
                use.name in own or use.name in self._fixed or block.grammar.is_builtin(use.name)
            )
            kind = block.kind_of(use.name, use.scope)
            if kind == "local" or (kind is None and (use.name in self._shared or is_excerpt)):
                yield use.start, use.end, use.form.format(old=use.name, new=new[use.name])
        for use, callee in block.keywords:
            if use.name in new and self._is_ours(use, callee):
                yield use.start, use.end, new[use.name]
        for comment in block.comments:
            if (changed := _in_prose(text_of(comment), new)) != text_of(comment):
                yield comment.start_byte, comment.end_byte, changed


def _in_prose(text: str, new: Mapping[str, str]) -> str:
    def swapped(match: regex.Match[str]) -> str:
        return new.get(match[0], match[0])

    pieces = regex.split(f"({_SPAN.pattern})", text)
    return "".join((_IN_SPAN if n % 2 else _MENTION).sub(swapped, piece) for n, piece in enumerate(pieces))


def words_in(*texts: str) -> set[str]:
    """What a new name must differ from, in any case style."""
    return {plain(word) for text in texts for word in WORD.findall(text)}


def plain(name: str) -> str:
    return name.replace("_", "").lower()


def styled(words: Sequence[str], *, like: str, grammar: Grammar) -> str:
    """A name in the case style of another, or where that shows none, of the language."""
    bare = like.lstrip("_")
    if bare.isupper() and len(bare) > 1:
        name = "_".join(words).upper()
    elif bare[0].isupper():
        name = "".join(word.title() for word in words)
    elif "_" in bare or (grammar.style == "snake" and bare.islower()):
        name = "_".join(words)
    else:
        name = words[0] + "".join(word.title() for word in words[1:])
    return like.removesuffix(bare) + name
