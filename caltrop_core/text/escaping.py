"""Keeps users' and models' text as text in a terminal, a spreadsheet, Markdown and LaTeX."""

import re
from collections.abc import Iterable, Sequence

# Control codes, what reorders or hides text, and halves of characters. Joiners stay: scripts need them.
_CONTROL = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff"
    r"\U000e0000-\U000e007f]"
)
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r]")
# An underscore inside a word is no emphasis. The last two would make a link of an address.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#{}@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "{}$&#_%"}
    # After the end of a row, these would be read as its options.
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
    | {'"': r"\texttt{\char34}", "\N{MINUS SIGN}": "$-$", "\n": " "}
)


def harmless(text: str) -> str:
    """Spells out the characters that a screen would obey, or not show."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def as_spreadsheet_text(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def as_markdown(text: str) -> str:
    """For a place inside a line."""
    return _MARKDOWN.sub(r"\\\g<0>", harmless(text)).replace("\n", "<br>")


def as_latex(text: str) -> str:
    # Two hyphens would become a dash.
    return re.sub("-(?=-)", "-{}", harmless(text).translate(_LATEX))


def markdown_table(names: Sequence[str], rows: Iterable[Sequence[str]], right: Sequence[bool] = ()) -> str:
    """`right` says which columns hold numbers."""
    rule = ["---:" if is_right else "---" for is_right in right or [False] * len(names)]
    head, *body = ([*map(as_markdown, row)] for row in (names, *rows))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, rule, *body))


def latex_table(names: Sequence[str], rows: Iterable[Sequence[str]], right: Sequence[bool]) -> str:
    """A `tabular` with the rules of the package booktabs."""
    head, *body = (" & ".join(map(as_latex, row)) + r" \\" for row in (names, *rows))
    begin = rf"\begin{{tabular}}{{{''.join('r' if is_right else 'l' for is_right in right)}}}"
    return "\n".join([begin, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"])
