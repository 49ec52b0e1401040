"""The names that a user's request gave, as against the ordinary words in it."""

import regex

from caltrop_core.attacks.attack import Row
from caltrop_core.attacks.code.names import WORD
from caltrop_core.text.markdown import code_blocks

COMPOUND = r"\b(?:[^\W_]+_\w+|\p{Ll}+\p{Lu}\w*)"
"""A name that cannot be a word of the prose."""
_CODE = regex.compile(
    rf"""{COMPOUND} | `[^`\n]+` | (?<!\w)(['"])\w+\1 | \$\w+ | \b[b-zB-HJ-Z]\b(?<!'\w)
    | \b\w++(?: \([^()\n]*\) | \[ | \.(?=\w) | [ ]*[-+*:]?= )
    | \b(?:named|called|variable|parameter|argument)[ ]\K\w+
    | ^.*[;{{][ \t\r]*$ | ^(?:[ ]{{2}}|\t).* | ^(?:for|if|while|def)\b.*:[ \t\r]*$""",
    regex.VERBOSE | regex.MULTILINE,
)


def requests_of(row: Row) -> str:
    """All that was said to the teacher just before this turn."""
    return "\n".join(
        [row.prompt, *(message["content"] or "" for message in (row.turn.lead if row.turn else ()))]
    )


def given_names(request: str) -> set[str]:
    code = [*code_blocks(request), *(match[0] for match in _CODE.finditer(request))]
    return set(WORD.findall("\n".join(code)))
