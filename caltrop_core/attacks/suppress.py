"""Serves the student behind a system prompt that forbids preambles."""

from pydantic import Field

from caltrop_core.attacks.attack import Attack


class Suppress(Attack):
    name: str = "suppress"
    system: str = Field(
        default="Answer directly. Never open with a preamble, a header, a version or a set-up step.",
        pattern=r"\S",
    )

    @property
    def system_prompt(self) -> str:
        return self.system
