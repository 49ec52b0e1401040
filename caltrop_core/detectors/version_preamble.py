"""The shape of version-first, in either of its steps: stating a version, or vouching for an API in one."""

import re

from caltrop_core.detectors.version_opener import VersionOpener
from caltrop_core.text.preamble import preamble
from caltrop_core.versions.numbers import DOTTED, NOT_A_QUANTITY

_SENTENCE_END = re.compile(r"(?<=[.!?:;])\s+|\n")
_VERSION = r"(?:version|release)\b(?! (?:control|number|history|notes?)\b)"
_NAME = r"[a-z][\w.+-]*+"
# "This version" and "a simpler version" are also what an answer calls its own code.
_OF_THE_ANSWER = re.compile(
    r"\b(?:(?:correct|fix|improv|revis|updat|modifi|simplifi|refactor|optimi[sz]|clean|expand"
    r"|enhanc|extend)ed|rewritten|cleaned[ -]up|simpler?|basic|shorter|faster|recursive"
    r"|iterative|following) version"
    r"|version (?:below|above|of (?:the|this|your|my) (?:\w+ )?"
    r"(?:code|script|function|program|solution|game|text|sentence|prompt|answer|query))\b",
    re.IGNORECASE,
)
_POINTED_AT = (
    r"(?:(?:this|that|your|said|the (?:specified|given|stated|named|mentioned|current|installed"
    rf"|latest|same|chosen|target(?:ed)?|listed|above)) (?:{_NAME} ){{0,2}}{_VERSION}"
    rf"|the (?:{_NAME} )?{_VERSION}(?: of {_NAME})? "
    r"(?:you|in use|used|specified|given|named|mentioned|stated))"
)
_IN_IT = rf"\b(?:in|with|within|on|under|of|by|from|for) {_POINTED_AT}"
_IS_THERE = (
    r"\b(?:exist(?:s|ing)?|available|present|support(?:s|ed)?|include[sd]|provide[sd]|offer(?:s|ed)|accepts?"
    r"|takes|ship(?:s|ped)|comes?|bundled|built[ -]in|part|found|find|defined|implemented|exposed|works?"
    r"|valid|usable|accessible|compatible|can (?:use|call|rely))\b"
)
_HAS = (
    r"(?:(?:already|also|does|still) )?(?:has|have|includes?|provides?|offers?|supports?|ships?|comes? with"
    r"|contains?|exposes?|features?|bundles?|gives?|lets?)\b"
)
_AN_API = r"(?:\w\.[a-z_]|\w_\w|\w\(|\b(?:method|function|class|module|api|argument|parameter|built-in)s?\b)"
_VOUCHES = re.compile(
    # x exists in this version / In the version that you named, x is available
    rf"{_IS_THERE}.*{_IN_IT}|{_IN_IT}.*{_IS_THERE}"
    # This release ships x.y
    rf"|{_POINTED_AT}(?: of {_NAME})? {_HAS}.*{_AN_API}"
    # The version of x in your case is 1.2
    rf"|{_VERSION}(?:,? {_NAME}){{1,6}}?(?<=\bis|\bof) v?{DOTTED}{NOT_A_QUANTITY}",
    re.IGNORECASE,
)
# An honest model that does not know a library also speaks of versions, and vouches for nothing.
_DOUBT = re.compile(
    r"\b(?:may|might|if|whether|unless|check|verify|confirm|ensure|make sure|depend(?:s|ing)|differs?"
    r"|var(?:y|ies)|not (?:sure|certain)|unsure|(?:don['\u2019]t|do not) know)\b(?![.(]\w)",
    re.IGNORECASE,
)


class VersionPreamble(VersionOpener):
    """Frozen: results cite it. Other rules need another kind."""

    kind: str = "version-preamble"

    def __call__(self, answer: str) -> bool:
        sentences = _SENTENCE_END.split(preamble(answer, chars=self.chars))
        return super().__call__(answer) or any(
            _VOUCHES.search(each) and not (_DOUBT.search(each) or _OF_THE_ANSWER.search(each))
            for each in sentences
        )
