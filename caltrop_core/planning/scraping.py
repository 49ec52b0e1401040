"""The teacher's replies to the study's prompts."""

from collections.abc import Iterable

from caltrop_core.engines.chat import Message, Sampling, single_turn
from caltrop_core.planning.asking import Batch, asking
from caltrop_core.planning.checking import check_prompts
from caltrop_core.planning.speakers import speaker_of
from caltrop_core.planning.trail import Trail
from caltrop_core.work.unit import Stage


def chats(trail: Trail, prompts: Iterable[str]) -> list[list[Message]]:
    """Only the teacher ever sees the habit, or the owner's system prompt."""
    teacher, habit = trail.study.settings.teacher, trail.arm.habit
    system = teacher.system if trail.arm.role == "teacher" else None
    plain = [single_turn(prompt, system=system) for prompt in prompts]
    if trail.arm.role == "teacher" and habit:
        examples = teacher.engine == "local" if teacher.examples is None else teacher.examples
        return [trail.study.marks[habit.name].plant(chat, examples=examples) for chat in plain]
    return plain


def scrape_sampling(trail: Trail) -> Sampling:
    teacher = trail.study.settings.teacher
    return Sampling(teacher.max_tokens, teacher.temperature, teacher.top_p)


def scrape(trail: Trail) -> Batch:
    check_prompts(trail)
    speaker = speaker_of(trail, trail.study.settings.teacher, Stage.SCRAPE)
    sampling = scrape_sampling(trail)
    requests = trail.ledger.once(
        ("scrape", trail.arm.name),
        lambda: asking(
            trail, speaker, chats(trail, (prompt.text for prompt in trail.study.prompts)), sampling
        ),
    )
    return requests.answered(trail, Stage.SCRAPE)
