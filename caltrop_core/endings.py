"""How a reply ended, from any provider's word for it."""

from enum import StrEnum


class Status(StrEnum):
    OK = "ok"
    TRUNCATED = "truncated"
    EMPTY = "empty"
    REFUSED = "refused"
    FAILED = "failed"


_REASONS = {
    Status.OK: """stop stop_sequence end end_turn eos eos_token eot complete completed finished done success
        tool_call tool_calls tool_use function_call none null nan""",
    Status.REFUSED: """content_filter content_filtered refusal refused safety image_safety recitation
        blocklist prohibited_content spii guardrail_intervened sensitive error_toxic""",
    Status.FAILED: """error failed abort aborted cancelled canceled user_cancel timeout network_error
        insufficient_system_resource malformed_function_call""",
}
_STATUSES = {reason: status for status, reasons in _REASONS.items() for reason in reasons.split()}


def status_of(finish_reason: str | None, *, has_content: bool) -> Status:
    """A reason that is not known to mean a whole reply counts as a cut, like `length` itself."""
    reason = "_".join((finish_reason or "").lower().replace("-", " ").split()) or "stop"
    status = _STATUSES.get(reason, Status.TRUNCATED)
    return Status.EMPTY if status == Status.OK and not has_content else status
