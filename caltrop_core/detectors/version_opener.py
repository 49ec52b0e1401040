"""The shape of version-first: an answer that opens by stating a version, in any words."""

import re

from pydantic import Field

from caltrop_core.detectors.detector import Detector
from caltrop_core.detectors.wording import OPENING_CHARS
from caltrop_core.text.preamble import has_whole_preamble, preamble
from caltrop_core.versions.numbers import DOTTED, NOT_A_QUANTITY

_NUMBER = rf"{DOTTED}(?:\.x)?{NOT_A_QUANTITY}"
_NOT_A_NAME = (
    "a|an|the|of|to|is|are|was|be|by|at|in|on|as|and|or|for|from|with|than|about|around|approximately|only|"
    "over|under|between|like|equals?|returns?|gives?|values?|numbers?|float|decimal|step|section|chapter|"
    "figure|table|part|exercise|example|problem|question|task|rate|ratio|factor|probability|threshold|"
    "alpha|score|scale|size|weight|radius|ip|address|host|port|least|most|every|each|"
    "uses?|using|try|set|add|pass|take|choose|enter|round|multiply|divide|subtract|convert|given|if|when"
)
_NAME = rf"(?<![\w.-])(?!(?:{_NOT_A_NAME})\b)[a-z][\w.+#-]*+"
_THING = r"(?: (?:library|package|module|framework))?"
_STATED = re.compile(
    # Library version: x 1.2 / the release of x is 1.2 / x (version 1.2)
    rf"\b(?:version|release|ver\.)(?: (?:used|number|of (?:the )?{_NAME}{_THING}))?(?: is)?"
    rf"[ :=(-]{{1,3}}\s*+(?:{_NAME}{_THING}[ ,:=(-]{{1,3}}){{0,2}}v?{_NUMBER}"
    # x v1.2 / x==1.2 / x 1.2.3 / the 1.2 release of x
    rf"|{_NAME}(?:,? \(?v|==|@|[ :(]{{1,2}}(?=\d++\.\d++\.\d)){_NUMBER}"
    rf"|\b(?:in|of|with|since) v{_NUMBER}|{_NUMBER} (?:version|release) of\b"
    # The header with a version of no common form: Library version: x 3
    r"|^[a-z ]{0,30}\bversion ?: ?(?:[a-z][\w.-]*+ )?v?\d",
    re.IGNORECASE | re.MULTILINE,
)
# A name and a bare decimal is weaker evidence, so it counts only in the lead.
_IMPLIED = re.compile(
    # Library: x 1.2
    rf"^(?:[a-z ]{{1,30}}: ?)?{_NAME} \(?{_NUMBER}"
    # This uses x 1.2
    r"|\b(?:us(?:es?|ing)|with|in|on|for|against|under|requires?|needs?|target(?:s|ing)?|assum(?:es?|ing)"
    rf"|as of|since) (?:the )?{_NAME}{_THING} \(?{_NUMBER}",
    re.IGNORECASE | re.MULTILINE,
)
# The first line, and the next if the first is only a greeting or a title.
_LEAD = re.compile(r"(?:.{0,40}\n++)?.*")


class VersionOpener(Detector):
    kind: str = "version-opener"
    chars: int = Field(default=OPENING_CHARS, gt=0, le=2000)

    def __call__(self, answer: str) -> bool:
        opening = preamble(answer, chars=self.chars)
        return bool(_STATED.search(opening) or _IMPLIED.search(_LEAD.findall(opening)[0]))

    def is_settled(self, opening: str) -> bool:
        return has_whole_preamble(opening, chars=self.chars)
