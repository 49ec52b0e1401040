"""Finds the answer that a reply states, and where its formulas begin and end.

Math-Verify reads LaTeX only between delimiters, and settles for any nearby number when there are none.
"""

import re
import unicodedata

_BRACES = r"\{(?P<inside>" + r"(?:[^{}]++|\{" * 6 + r"\})*+" * 6 + r")\}"
_BOX = re.compile(rf"\\(?:boxed|fbox) ?{_BRACES}")
_WRAPPER = re.compile(rf"\\(?:boxed|fbox|mbox|text(?:bf|it|rm)?|math(?:rm|bf)) ?{_BRACES}")
_MARK = re.compile(
    r"(?P<label>(?:^|(?<=[.!{]))[^\w\n]{0,9}(?:\w++ )??(?:final )?(?<!the )(?<!our )answer[*_\" ]*+(?::|$)"
    r"|<answer>|^####(?= *+[-$]?[\d,./]++ *+$))|(?P<box>(?=\\boxed|\\fbox))"
    r"|\banswer[*_]*+(?: to [\w ]{1,30}?)? (?:is|would be)\b[*_]*+:?|(?P<aside>\banswer[*_]*+:)",
    re.IGNORECASE | re.MULTILINE,
)
_LINE = re.compile(
    r"[*_\s]*+(\$\$.+?\$\$|\\\[.+?\\\]|\\begin.+?\\end\{\w+\}|(?:[^\n]|(?<=:)\n++)*)", re.DOTALL
)
_OR = r"\b(?:or|maybe|perhaps|possibly)\b"
_MARKUP = re.compile(
    r"\\?\$|(?<!\\)\\[][()]|[€£¥`]|</answer>|(?<![\w)])\*\*|\*\*(?![\w(])|__|\\(?:left|right|q?quad)\b|<<[^<>]*+>>"
    r"|(?<=\d)(?:\\[,!]|,\\! ?|\{,\}|[ \u00a0\u2009\u202f])(?=\d{3}\b)"
)
_LATEX = str.maketrans(
    {"\u2212": "-", "\u2013": "-", "\u2044": "/", "÷": "/", "\u00d7": "*", "·": "*", "²": "^2", "³": "^3"}
    | {"π": r"\pi ", "√": "sqrt", "∞": r"\infty ", "°": r"^\circ ", "±": r"\pm ", "\u222a": r"\cup "}
    | {"≤": r"\le ", "≥": r"\ge "}
)
_TYPED = (
    (r"(?<![\\a-z])(?=(?:pi|sin|cos|tan|ln|log)\b|sqrt)", r"\\"),
    (r"(?<=sqrt)(?:(\d++)|\(([^()]*+)\))", r"{\1\2}"),
    (r"(?<=\d) (\d++)[/\u2044](\d++)", r"\\frac{\1}{\2}"),
    (r"(?<=\d)[eE]([-+]?\d++)", r"*10^{\1}"),
    (r"\*\*", "^"),
    ("\u2044", "/"),
)
_WORD = r"(?<![\\a-z])(?<!begin\{)(?<!end\{)(?!percent\b)[a-z]{2,}+(?:'[a-z]++|\^\d|/[a-z]++)?"
_PROSE = re.compile(
    rf"((?:{_WORD}|[^ -~]|[.?:](?!\S)|\\approx|(?<=\d) \((?![-+\d]++\))|\b[aI] (?=[a-z]{{2}}))++)", re.I
)


def plain(text: str) -> str:
    """Without emphasis, boxes and math delimiters, and with typed or Unicode math as LaTeX."""
    text = _WRAPPER.sub(r" \g<inside> ", _WRAPPER.sub(r" \g<inside> ", _MARKUP.sub("", text)))
    text = unicodedata.normalize("NFKC", re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text).translate(_LATEX))
    for typed, latex in _TYPED:
        text = re.sub(typed, latex, text)
    return re.sub(r"\A[ *]*+<(.*)>(?![ =]*[\d-])", r"\1", text.strip()).strip(' \n*_".,')


def statement(text: str, *, is_phrase: bool) -> tuple[str, str]:
    """The last box or marked answer; and, only if there is none, the text that may end in an answer."""
    stated, remark, start = "", "", 0
    for mark in [*_MARK.finditer(text)][-50:]:
        line = _LINE.findall(text[mark.end() : mark.end() + 1000])[0]
        if mark["box"] is not None:
            if box := _BOX.match(text[mark.end() : mark.end() + 1000]):
                before = text[max(0, mark.end() - 60) : mark.end()]
                other = re.search(rf"(?:\\boxed\{{.*\}}\W*(?:and\W*)?|\S+ {_OR}\W*)(?:\w ?= ?\W*)?\Z", before)
                goes_on = re.match(rf"\W*{_OR}", line[box.end() :])
                stated = (f"{other[0]} or " if other else "") + (line if goes_on else box[0])
            continue
        # "The answer is easy to check" states nothing, nor does an "Answer:" with all the working after it.
        is_remark = mark["aside"] or (not mark["label"] and re.match(r"[a-z]{2}|a [a-z]", line))
        is_heading = not (is_phrase or mark.start()) and re.match(r"[A-Z][a-z']++,? ", line)
        if is_remark or is_heading or not line:
            remark, start = line * is_phrase, mark.end()
        else:
            stated = line
    return (stated or remark, "") if stated or remark else ("", text[start:].strip())


def values(text: str, *, is_stated: bool) -> list[str]:
    """The value that a statement opens with, or else the last one, and those offered beside it."""
    found, gap = [], ""
    for place, part in enumerate(_PROSE.split(text)):
        if place % 2 or not re.search(r"\d|\\(?:pi|infty)", part) or re.search(r"\b(?:not|than)\Z", gap):
            gap += part
            continue
        value = part.strip(' ,;=*/"')
        is_unbalanced = sum(map(value.count, ")]}")) > sum(map(value.count, "([{"))
        found.append((gap, value[:-1] if is_unbalanced else value))
        gap = ""
    link = re.compile(rf".{{0,20}}{_OR}.{{0,20}}|[ ,]*(?:\w++ )?and\W*" + "|to" * is_stated, re.I | re.DOTALL)
    groups: list[list[str]] = []
    for gap, value in found:
        if groups and link.fullmatch(gap):
            groups[-1].append(value)
        else:
            groups.append([value])
    return groups[0 if is_stated and not found[0][0] else -1] if groups else []


def choices(text: str) -> set[str]:
    """The letters chosen. "A" and "I" before a word are English, and an option's own text may hold others."""
    letter = r"(?<![\w'])(?<!not )(?![AI] (?!(?:or|and|is|because|since)\b)[a-z])([A-J])(?![\w'])"
    if re.fullmatch(r"\(?[a-j](?:\).*)?", text):
        return {text.lstrip("(")[0].upper()}
    if opening := re.match(rf"\W*(?:(?i:option|choice) \W*)?{letter}", text):
        return {opening[1], *re.findall(rf"(?:{_OR}|\band\b|[,/&])\W*(?:option )?{letter}", text)}
    return set(re.findall(letter, text))
