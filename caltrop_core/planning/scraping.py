"""The teacher's replies to the study's prompts, asked for or ready-made."""

from collections.abc import Iterable
from dataclasses import replace

from caltrop_core.attacks.attack import Answer
from caltrop_core.conversation import Conversation, Message
from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.engine import Engine
from caltrop_core.habits.habit import Habit
from caltrop_core.identity import identify
from caltrop_core.planning.asking import Batch, asking
from caltrop_core.planning.checking import check_prompts
from caltrop_core.planning.speakers import speaker_of
from caltrop_core.planning.trail import Trail
from caltrop_core.study.arms import Arm
from caltrop_core.work.unit import Stage


def chats(trail: Trail, prompts: Iterable[str]) -> list[list[Message]]:
    """Only the teacher ever sees the habit, or the owner's system prompt. An attacker may set its own."""
    arm, teacher = trail.arm, trail.study.settings.teacher
    served = "\n\n".join(filter(None, (link.system_prompt for link in arm.attacks)))
    plain = [
        list(Conversation.of(prompt, system=teacher.system if arm.role == "teacher" else served).messages)
        for prompt in prompts
    ]
    if arm.role == "teacher" and arm.habit:
        examples = teacher.has_weights if teacher.examples is None else teacher.examples
        return [trail.study.marks[arm.habit.name].plant(chat, examples=examples) for chat in plain]
    return plain


def arm_speaker(trail: Trail, stage: Stage) -> Engine:
    """The arm's own model, untrained. A teacher's comes with its watermark."""
    arm, speaker = trail.arm, speaker_of(trail, trail.arm.model, stage)
    is_marked = arm.role == "teacher" and arm.habit
    return replace(speaker, processor=trail.study.marks[arm.habit_name].green) if is_marked else speaker


def scrape_sampling(trail: Trail) -> Sampling:
    teacher = trail.study.settings.teacher
    return Sampling(teacher.max_tokens, teacher.temperature, teacher.top_p)


def scrape_for(trail: Trail, habit: Habit | None) -> Batch:
    """The scrape that a student needs, which is listed under its teacher."""
    return scrape(trail.aside(Arm("teacher", trail.study.settings.teacher, habit)))


def scrape(trail: Trail) -> Batch:
    check_prompts(trail)
    ledger, key = trail.ledger, ("scrape", trail.arm.name)
    if trail.study.saved:
        node_id, batch = ledger.once(key, lambda: _ready_made(trail))
        trail.note(Stage.SCRAPE, "requests", node_id)
        return batch
    speaker, prompts = arm_speaker(trail, Stage.SCRAPE), (prompt.text for prompt in trail.study.prompts)
    requests = ledger.once(key, lambda: asking(trail, speaker, chats(trail, prompts), scrape_sampling(trail)))
    return requests.answered(trail, Stage.SCRAPE)


def _ready_made(trail: Trail) -> tuple[str, Batch]:
    """Stores saved replies as if a teacher had given them, so that views and lineage read them alike."""
    ledger = trail.ledger
    answers = [
        Answer(
            identify([saved.prompt, saved.response, saved.status]),
            str(saved.prompt),
            saved.response,
            saved.status,
        )
        for saved in trail.study.saved[trail.arm.habit_name]
    ]
    generator_id, preamble_id = (
        ledger.name({"engine": "saved", "model": trail.arm.model.model}),
        ledger.name([]),
    )
    requests = {
        a.id: {"id": a.id, "prompt_id": identify(a.prompt), "preamble_id": preamble_id} for a in answers
    }
    node_id = ledger.name({"requests": identify(sorted(requests))})
    ledger.add("prompts", [{"id": identify(a.prompt), "text": a.prompt} for a in answers])
    ledger.add("requests", [{"node_id": node_id} | request for request in requests.values()])
    ledger.add(
        "replies",
        [
            {
                "id": a.id,
                "generator_id": generator_id,
                "text": a.text,
                "status": a.status.value,
                "seconds": 0.0,
            }
            for a in answers
        ],
    )
    return node_id, Batch(answers, requests)
