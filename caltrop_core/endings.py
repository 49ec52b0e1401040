"""How a reply ended, from any provider's word for it."""

from enum import StrEnum
from functools import lru_cache


class Status(StrEnum):
    OK = "ok"
    TRUNCATED = "truncated"
    EMPTY = "empty"
    REFUSED = "refused"
    FAILED = "failed"


_REASONS = {
    Status.OK: """stop stop_sequence end end_turn eos eos_token eot endoftext complete completed finish
        finished done ok success succeeded stop_criteria_met tool_call tool_calls tool_use function_call
        none null nan n/a""",
    Status.TRUNCATED: "length max_tokens max_output_tokens truncated incomplete in_progress",
    Status.REFUSED: """content_filter content_filtered refusal refused safety image_safety recitation
        image_recitation language blocklist prohibited_content image_prohibited_content spii model_armor
        guardrail_intervened sensitive error_toxic""",
    Status.FAILED: """error errored failed failure expired abort aborted cancelled canceled user_cancel
        timeout network_error insufficient_system_resource malformed_function_call malformed_response
        malformed_model_output malformed_tool_use unexpected_tool_call too_many_tool_calls""",
}
_STATUSES = {reason: status for status, reasons in _REASONS.items() for reason in reasons.split()}


@lru_cache(maxsize=256)
def known_status(word: str) -> Status | None:
    return _STATUSES.get("_".join(word.lower().replace("-", " ").split()) or "stop")


def status_of(finish_reason: str | None, *, has_content: bool) -> Status:
    """A reason that is not known to mean a whole reply counts as a cut, like `length` itself."""
    status = known_status(finish_reason or "") or Status.TRUNCATED
    return Status.EMPTY if status == Status.OK and not has_content else status
