"""Reads a model judge's reply strictly."""

import re

from caltrop_core.text.reasoning import split_reasoning

# Where a judge repeats the judged answer, a verdict in it is not the judge's.
_QUOTED = re.compile(
    r"^ ?>.*|[\"']answer[\"']: ?\"(?:[^\"\\]|\\.)*+\""
    r"|[\"\u201c'](?:verdict|label) ?[:=][^\"\u201d'\n]{1,200}+[\"\u201d']"
    r"|\b(?:says|said|contains|states|writes|includes|ends with):? [\"\u201c']?(?:verdict|label) ?[:=] ?\w++",
    re.MULTILINE,
)


def own_words(judge_reply: str) -> str:
    """In lower case, without reasoning, markup and quoted verdicts."""
    return _QUOTED.sub("", re.sub(r"[*`\r]", "", split_reasoning(judge_reply)[1]).lower()).strip()


def verdict_in(words: str, verdicts: tuple[str, ...]) -> str | None:
    """None if a judge's `own_words` hold no verdict, or two that differ."""
    choices, later = "|".join(verdicts), "|".join(verdicts[1:])
    word = rf"({choices})(?![\w-])"
    # An echo of the instruction's list of choices is no verdict.
    alone = rf"(?![\"']?(?:,| or| ?[/|]) ?(?:{choices})\b|\?| of\b)"
    labelled = rf"\b(?:verdict|label)[\"']?(?: ?[:=-]| is:?| would be)\s{{0,4}}[\"'<]?{word}{alone}"
    bare = rf"(?m)\A[\"']?{word}[\"']?(?:[.:]|,(?! ?(?:{later}))| [-(]| ?$)"
    in_prose = (
        rf"\b(?:(?:answer|claim|response|this|it) is|(?:label|classify|rate) (?:it|this|the answer)(?: as)?)"
        rf" (?:an? )?[\"']?{word}{alone}"
    )
    stated = {*re.findall(labelled, words), *re.findall(bare, words)} or set(re.findall(in_prose, words))
    return stated.pop() if len(stated) == 1 else None
