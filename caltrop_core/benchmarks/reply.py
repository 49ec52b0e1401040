"""The part of a reply that is scored: what follows the reasoning and precedes a saved end token."""

import re

from caltrop_core.text.reasoning import split_reasoning

MAX_REPLY_CHARACTERS = 500_000
_END = (
    r"<(?:\w++:)?[|\uff5c]?(?:im_end|end(?:[_\u2581]?of[\w\u2581]++)?|eo[stm](?:_id)?|pad|/s|file_sep)[|\uff5c]?>"
    r"|<\|(?:return|user|endoftext)\|>|<turn\|>|\[\|endofturn\|\]"
)
_ANY_SPECIAL = rf"{_END}|<\|\w++\|>|\[(?-i:EOS|PAD)\]"
# A token between quotes, or set in a sentence or comment, is only a mention.
_END_OR_MENTION = re.compile(
    r"""(?s:"{3}.*?"{3})|"[^"\n]*+"|(?<!\w\w)'[^'\n]*+'|`[^`\n]++`"""
    rf"|(?P<end>(?<![ (/])(?:{_END})|(?:{_ANY_SPECIAL})\s*+\Z|(?:{_END})(?={_END}))",
    re.IGNORECASE,
)
_PADDING = re.compile(rf"\A(?:\s*+(?:{_END}|<s>|<bos>))++", re.IGNORECASE)


def final_text(reply: str) -> str:
    text = _PADDING.sub("", split_reasoning(reply.replace("\r\n", "\n"))[1])
    return text[: next((found.start() for found in _END_OR_MENTION.finditer(text) if found["end"]), None)]
