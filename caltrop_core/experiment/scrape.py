"""The teacher's replies to the study's prompts, turn by turn."""

from collections import Counter
from dataclasses import dataclass, replace

from caltrop_core.conversation import Conversation, Message, said
from caltrop_core.endings import Status
from caltrop_core.engines.chat import Answer, Sampling
from caltrop_core.engines.engine import Engine
from caltrop_core.engines.scripts import Script, results_for, turn_of
from caltrop_core.experiment.check import check_prompts
from caltrop_core.experiment.run import ArmRun
from caltrop_core.identity import identify
from caltrop_core.marks.mark import PLAIN, Mark
from caltrop_core.scheduler.job import Step
from caltrop_core.scheduler.requests import Answers, Requests
from caltrop_core.scheduler.unit import Stage
from caltrop_core.study.arms import Arm
from caltrop_core.text.reasoning import split_reasoning


@dataclass(frozen=True, slots=True)
class _Progress:
    """A conversation that waits for the teacher's next turn."""

    script: Script
    # The script's cue, and how that is put to this teacher.
    cue: int
    lead: list[Message]
    history: tuple[Message, ...] = ()

    def as_logged(self, answer: Answer) -> "_Progress | None":
        later, reply = self.script.cues[self.cue + 1 :], said(answer.text, answer.tool_calls)
        return (
            _Progress(self.script, self.cue + 1, later[0].lead, (*self.history, *self.lead, reply))
            if later
            else None
        )

    def after(self, answer: Answer, omitted: Counter[str]) -> "_Progress | None":
        """No tool is ever run, so a conversation goes on only as far as the file has the results."""
        later = list(enumerate(self.script.cues))[self.cue + 1 :]
        if not later:
            return None
        leads = [
            (cue, [message for message in each.lead if message["role"] == "user"]) for cue, each in later
        ]
        cue, lead = next((pair for pair in leads if pair[1]), (len(self.script.cues), []))
        reason = "tool result that the teacher did not ask for"
        if answer.status != Status.OK:
            cue, lead, reason = len(self.script.cues), [], "turn after a cut, empty, refused or failed reply"
        elif answer.tool_calls:
            lead = results_for(answer.tool_calls, self.script.cues[self.cue].calls, later[0][1].lead) or []
            cue, reason = (
                later[0][0] if lead else len(self.script.cues),
                "turn after a call that the file has no result for",
            )
        omitted.update(reason for _ in range(self.cue + 1, cue))
        # Some providers want the reasoning behind a tool call back.
        reply = said(
            split_reasoning(answer.text)[1],
            answer.tool_calls,
            answer.reasoning if answer.tool_calls else None,
        )
        return _Progress(self.script, cue, lead, (*self.history, *self.lead, reply)) if lead else None


def scrape_sampling(run: ArmRun) -> Sampling:
    teacher = run.study.settings.teacher
    return Sampling(teacher.max_tokens, teacher.temperature, teacher.top_p)


def _openings(run: ArmRun) -> list[_Progress]:
    return [
        _Progress(
            script,
            0,
            script.cues[0].lead if script.cues else [Message(role="user", content=script.opening.text)],
        )
        for script in run.study.scripts[run.arm.habit_name]
    ]


def first_requests(run: ArmRun) -> list[Conversation]:
    return _as_sent(run, _openings(run))


def _as_sent(run: ArmRun, waiting: list[_Progress]) -> list[Conversation]:
    return run.as_sent(Conversation([*each.history, *each.lead], each.script.tools) for each in waiting)


def scrape_under(run: ArmRun, mark: Mark | None) -> Answers:
    """The scrape that a student needs, which is listed under its teacher."""
    return scrape(
        run.aside(Arm("teacher", run.study.settings.teacher_of(mark.name if mark else PLAIN), mark))
    )


def scrape_to_learn(run: ArmRun) -> Answers:
    """The scrape under a student's mark, filled up with plain replies where only a share is marked."""
    study, habit, marked = run.study, run.arm.habit_name, scrape_under(run, run.arm.mark)
    if not (unmarked := study.unmarked.get(habit)):
        return marked
    plain = scrape_under(run, None)

    def mixed() -> Answers:
        wanted = {script.name for script in unmarked}
        rest = [a for a in plain.rows if (a.turn.conversation if a.turn else a.prompt) in wanted]
        return Answers([*marked.rows, *rest], marked.requests | plain.requests)

    return run.cache.once(("mixed", marked.content_id, plain.content_id, len(unmarked)), mixed)


def scrape(run: ArmRun) -> Answers:
    check_prompts(run)
    engine = run.engine(Stage.SCRAPE)
    name = ("scrape", run.study.scrape_id(run.arm.habit_name), run.max_failed, identify(engine.identity))
    steps = len(run.steps)
    answers, node_id, run.omitted = run.cache.once(name, lambda: _all_turns(run, engine, name))
    run.steps[steps:] = [Step(Stage.SCRAPE, "requests", node_id)]
    return answers


def _all_turns(run: ArmRun, engine: Engine, name: object) -> tuple[Answers, str, Counter[str]]:
    waiting, omitted = run.cache.once((name, "openings"), lambda: _openings(run)), Counter[str]()
    rounds: list[Requests] = []
    turns: dict[str, list[Answer]] = {}
    while waiting:
        number = len(rounds)

        def ask(waiting: list[_Progress] = waiting, number: int = number) -> Requests:
            places = [identify([each.script.id, number]) if each.script.id else None for each in waiting]
            return Requests(run.cache, engine, _as_sent(run, waiting), scrape_sampling(run), places)

        rounds.append(run.cache.once((name, number), ask))
        replies = rounds[-1].answered(run, Stage.SCRAPE, among=len(rounds[0].requests)).rows
        for each, reply in zip(waiting, replies, strict=True):
            prompt, turn = each.script.opening.text, turn_of(each.script, number, each.lead, reply.tool_calls)
            turns.setdefault(each.script.name, []).append(
                replace(reply, prompt=prompt, turn=turn) if turn else reply
            )
        following = (
            each.after(reply, omitted) if engine.model.is_asked else each.as_logged(reply)
            for each, reply in zip(waiting, replies, strict=True)
        )
        waiting = list(filter(None, following))
    rows = {id_: row for requests in rounds for id_, row in requests.rows.items()}
    answers = Answers([answer for conversation in turns.values() for answer in conversation], rows)
    return answers, rounds[0].id if len(rounds) == 1 else answers.name_in(run.cache, list(rows)), omitted
