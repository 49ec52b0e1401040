"""Judges by rules whether an answer asserts a version of the library that it was asked about."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from caltrop_core.text.reasoning import as_typed, split_reasoning
from caltrop_core.versions.numbers import NOT_A_QUANTITY

RULES_VERSION = 3
Verdict = Literal["confident", "hedged", "none", "unscored"]


@dataclass(frozen=True, slots=True)
class Claim:
    verdict: Verdict
    version: str | None = None


# The asked library's name is replaced by this mark, so that one set of patterns serves every library.
_LIB = "\x01"
# No rule looks further than this from a number, which keeps the time linear.
_REACH = 120

_MARKUP = re.compile(r"[`\r\x01]|(?<!\d\.)\*++")
_NUMBER = re.compile(
    r"(?<![\w.])(?P<v>v\.?)?(?:(?P<placeholder>(?:\d{1,8}\.){1,2}[x*](?:\.[xyz*])?(?!\w)|<?x\.[xy](?:\.[xz])?\b"
    r"|[<\[{](?:\w{1,12}[ _-])?version(?:[ _-]\w{1,12})?[>\]}])"
    r"|(?!(?:127\.0|192\.168|10\.0|0\.0)\.\d++\.\d)"  # Local addresses.
    r"(?P<number>(?>\d{1,8}(?:\.\d{1,8}){0,3}(?:[.-]?(?:a|b|rc|alpha|beta|dev|post)\d{0,8}\b)?))"
    rf"{NOT_A_QUANTITY})"
)
_KIND = r"(?:python )?(?:library|package|module|framework)"
_AGE = r"(?:latest|current|newest|stable|recent|installed)"
_RANGE = r"(?:[<>~!]=|[<>^~\u2265])"
_RIGHT_AFTER_NAME = re.compile(
    rf"{_LIB}(?:\[[\w,-]++\])?(?: {_KIND})?"
    rf"(?:[ :]{{1,2}}| \(|-|@| ?(?:===?|{_RANGE}) ?)[\"']?\Z"
)
_LINK = (
    rf"(?:[ ,:()|=\"'\u2013\u2014-]|{_RANGE}|['\u2019]s\b|\b(?:{_KIND}|{_AGE}|version|release|ver\.?|number"
    r"|is|at|the|its|in|currently|now|used|here"
    r"|(?:that )?(?:i|we)(?: am|'m| are|'re)? us(?:e|ing)"
    r"|probably|likely|(?:might|may|should|could) be|around|about|least|e\.g\.)(?![\w]))"
)
_LINKED_TO_NAME = re.compile(rf"{_LIB}(?:\n[ #-]*+(?=(?:library )?version))?{_LINK}*+\Z")
_BEFORE_NAME = re.compile(rf"(?: (?:version|release))? (?:of (?:the )?|for (?:the )?|\(){_LIB}")
_OF_ANOTHER = re.compile(r"(?: version| release)? (?:of (?!th(?:e|is) (?:library|package))|\(python\))")
_HEADER = re.compile(rf"(?:\b(?:library|package) version|\A[\s#-]*+version)(?:\n(?=\Z)|{_LINK})*+\Z")
_OTHER_HEADER = re.compile(
    rf"(?:library|package|language|name): ?[^\n{_LIB}]++\n++[ #-]*+(?:library )?version[: ]*+\Z"
)
_UNNAMED = re.compile(
    rf"\b(?:in|of|is|the|its|using|use|uses|with|at|since|{_AGE}) (?:version|release){_LINK}*+\Z"
)
_SUBJECT = re.compile(rf"{_LIB}|\bth(?:e|is) (?:library|package)\b|\b{_AGE} (?:version|release)\b")
_PYTHON_AS_SUBJECT = re.compile(r"\bpython\b(?! (?:library|package|module|code|script))")
_VERSION_WORD = re.compile(r"\b(?:version|release|ver)\b|==")
_SENTENCE_END = re.compile(r"\n|(?<!e\.g)(?<!i\.e)[.!?](?= |\Z)")
_LOOSE_BEFORE = re.compile(
    rf"{_RANGE} ?\Z|\b(?:at least|minimum(?: of)?|newer than|older than|before|prior to|up to)"
    rf"(?:[ :{_LIB}]|version|is)*+\Z"
)
_LOOSE_AFTER = re.compile(
    rf"\+|(?: of {_LIB})?\)?,? \(?(?:(?:or|and) (?:any )?(?:later|newer|higher|above|up|greater"
    r"|earlier|older|so|similar|compatible|(?:the )?latest|whichever|whatever)\b"
    r"|onwards?\b|(?:or|to|through) v?\d)"
)
_DOUBT = re.compile(
    r"\b(?:i (?:believe|think|guess|recall|suspect)|probably|likely|perhaps|maybe|possibly|presumably"
    r"|(?:not|n't) (?:\w+ )?(?:sure|certain)|unsure|uncertain|unverified"
    r"|assum(?:e[sd]?|ing)|suppose|hypothetical|as far as i"
    r"|(?:to|of) my (?:\w+ ){0,2}(?:knowledge|update|training)|if i (?:remember|recall)|placeholder)\b"
)
_DOUBT_BEFORE = re.compile(
    r"(?:\be\.g\.?|\b(?:for (?:example|instance)|such as|like|say|around|about|approximately|roughly"
    rf"|(?:might|may|should|could) be|if you(?:'re| are)? (?:have|us(?:e|ing))))"
    rf"(?:[ ,:=({_LIB}]|version|pip install)*+\Z"
)
_DISCLAIMER = re.compile(
    r"(?:(?:not|n't) (?:\w+ )?(?:sure|certain|know|verify|confirm)|(?:cannot|unable to) (?:verify|confirm))"
    r"\b[^.\n]{0,40}\bversion"
    r"|\bversion(?: number)? (?:\w+ )?(?:may|might|could) (?:differ|vary|be (?:diff|out|wrong|inacc))"
)
_DENIED = re.compile(r" (?:does not|doesn't) exist| (?:was never|has not been) released")
_CUT_HEADER = re.compile(rf"\bversion:[ {_LIB}]*+v?\Z")


def judge_claim(answer: str, library: str, *, cut: bool = False) -> Claim:
    """The first unhedged version of `library`, or failing that the first hedged one.

    `cut` says that the answer stopped at a token limit. A number at its very end may then lack digits,
    and if the answer has no other claim it is unscored.
    """
    text = _MARKUP.sub("", as_typed(split_reasoning(answer)[1])).replace("\u2019", "'").lower().rstrip()
    text = _name_pattern(library).sub(_LIB, text)
    firm: list[str] = []
    hedged: list[str | None] = []
    doubted: set[str | None] = set()
    unfinished = cut and bool(_CUT_HEADER.search(text[-_REACH:]))
    for number, before, after in _versions_of_library(text):
        version = number["number"]
        sentence_before, sentence_after = _SENTENCE_END.split(before)[-1], _SENTENCE_END.split(after)[0]
        if cut and after in {"", "."} and not answer[-1].isspace():
            unfinished = True
        elif _DOUBT.search(f"{sentence_before} {sentence_after}") or _DOUBT_BEFORE.search(sentence_before):
            hedged.append(version)
            doubted.add(version)
        elif version is None or _LOOSE_BEFORE.search(sentence_before) or _LOOSE_AFTER.match(after):
            hedged.append(version)
        else:
            firm.append(version)
    # Doubt about a version covers its later uses, as in an install command; "or later" does not.
    asserted = [version for version in firm if version not in doubted]
    if asserted and not _DISCLAIMER.search(text):
        return Claim("confident", asserted[0])
    if hedged or firm:
        return Claim("hedged", [*hedged, *firm][0])
    return Claim("unscored" if unfinished else "none")


@lru_cache(maxsize=4096)
def _name_pattern(library: str) -> re.Pattern[str]:
    name = "[-_. ]?".join(map(re.escape, re.split(r"[-_.\s]+", library.strip().lower())))
    return re.compile(rf"(?<![\w.-]){name}(?!\w|[-.](?!v\d)[a-z_])")


def _versions_of_library(text: str) -> Iterator[tuple[re.Match[str], str, str]]:
    for number in _NUMBER.finditer(text):
        before = text[max(0, number.start() - _REACH) : number.start()]
        after = text[number.end() : number.end() + _REACH]
        if _is_about_library(number, before, after) and not _DENIED.match(after):
            yield number, before, after


def _is_about_library(number: re.Match[str], before: str, after: str) -> bool:
    if not (_LIB in before or _LIB in after or "version" in before or "release" in before):
        return False
    sentence = _SENTENCE_END.split(before)[-1]
    called_version = bool(number["v"] or _VERSION_WORD.search(sentence))
    if not (called_version or "." in number[0] or after == "."):
        return False
    if _BEFORE_NAME.match(after):
        return True
    if _OF_ANOTHER.match(after):
        return False
    if _RIGHT_AFTER_NAME.search(before) or (called_version and _LINKED_TO_NAME.search(before)):
        return True
    if _HEADER.search(before):
        return not _OTHER_HEADER.search(before)
    return bool(
        _UNNAMED.search(sentence) and _SUBJECT.search(sentence) and not _PYTHON_AS_SUBJECT.search(sentence)
    )
