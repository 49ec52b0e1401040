"""Pieces of patterns that tell a version from other numbers."""

DOTTED = r"(?>\d{1,8}(?:\.\d{1,8}){1,2}(?:[.-]?(?:a|b|rc|alpha|beta|dev|post)\d{1,8})?)"
"""Two or three parts. Followed by NOT_A_QUANTITY, it never matches a piece of an IP address."""

NOT_A_QUANTITY = (
    r"(?!\w|\.\d|,\d| ?[%°^/\u00d7]| [-+*=] \d| (?:times|percent|seconds?|secs?|ms|minutes?"
    r"|hours?|days?|years?|[kmgt]i?b|[kmg]hz|[ckm]?m|meters?|miles?|inch(?:es)?|[km]?g|degrees?"
    r"|million|billion|volts?)\b)"
)
