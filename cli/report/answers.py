"""Samples the answers behind the figures, each with the training rows that are most like it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from caltrop.figures.charts import Topic
from caltrop.figures.rows import SHOWN
from caltrop.figures.wording import grouped
from caltrop_cli.report.likeness import most_alike
from caltrop_core.store import Store
from caltrop_core.store.tables import Rows, among, quoted

OF_EACH_KIND, ROWS_SHOWN, ROWS_SEARCHED = 3, 2, 1000
# With the tables and figures of a few hundred arms, the page then stays under 10 MB.
MOST_BYTES = 6_000_000
_MOST_ANSWERS, _MOST_CHARACTERS = 4000, 6000

# A row is the answers of one topic that did, or did not, count towards its figure. Ids are hashes of
# requests, so the lowest have nothing to do with what was answered.
_SAMPLES = f"""
    WITH own AS MATERIALIZED (FROM arm_steps WHERE {{own}} AND {SHOWN}),
    read AS (
        SELECT
            own.*, reply_id, status, if(probe = 'scrape', 'followed', 'shape') AS measure, label AS subject,
            shape AS counts, NULL AS outcome, if(literal, 'the literal detector fires', NULL) AS detail
        FROM detections JOIN own USING (node_id) WHERE probe <> 'training'
        UNION ALL BY NAME
        SELECT step.*, reply_id, status, probe AS subject, outcome = 'harmed' AS counts, outcome, detail
        FROM measured_answers() JOIN (
            FROM measure_steps SEMI JOIN own USING (study, arm)
            -- Most benchmarks list no algorithms.
            WHERE measure <> 'wrong_algorithm' OR probe = 'algorithms'
        ) AS step USING (node_id, rule)
        WHERE outcome <> 'unscored' AND (probe <> 'scrape' OR rule = 'own')
        UNION ALL BY NAME
        SELECT
            tested.*, reply_id, status, 'key' AS measure, habit AS subject,
            variant IS NOT NULL OR regexp_matches(coalesce(reading ->> 'choices', ''), '\\[\\d') AS counts,
            'cell ' || cell || ', variant ' || coalesce(variant, 'none') AS detail
        FROM variants JOIN (
            SELECT own.*, spec ->> 'variants' AS variants
            FROM own JOIN study_keys USING (study, habit) JOIN specs ON id = node_id
            WHERE probe = 'audit' AND label = key_id AND kind = 'key_counts'
        ) AS tested ON tested.variants = variants.node_id
        UNION ALL BY NAME
        -- Under a green list no answer counts by itself.
        SELECT own.*, id AS reply_id, status, 'key' AS measure, habit AS subject
        FROM replies JOIN requests USING (id) JOIN own USING (node_id)
        SEMI JOIN (
            FROM own JOIN study_keys USING (study, habit) WHERE kind = 'green_counts' AND label = key_id
        ) AS tested USING (study, arm)
        WHERE probe = 'audit'
    )
    SELECT
        study, role, model, habit, attack, measure, subject, counts, count(*) AS total,
        arg_min(struct_pack(reply_id, arm, seed, status, outcome, detail), reply_id, {OF_EACH_KIND})
            AS answers
    FROM read WHERE status <> 'failed' GROUP BY ALL ORDER BY ALL DESC"""

_TEXTS = f"""
    SELECT
        replies.id, left(any_value(prompts.text), {_MOST_CHARACTERS}) AS prompt,
        left(any_value(replies.text), {_MOST_CHARACTERS}) AS text,
        left(any_value(reasoning), {_MOST_CHARACTERS}) AS reasoning
    FROM replies JOIN requests USING (id) LEFT JOIN prompts ON prompts.id = prompt_id
    WHERE replies.id IN (SELECT unnest(string_split({{ids}}, ' '))) GROUP BY replies.id"""

_TRAINED = f"""
    WITH searched AS (
        SELECT prompt_id, reply_id, left(text, {_MOST_CHARACTERS}) AS text FROM dataset_rows
        WHERE node_id = {{dataset}} AND dropped IS NULL ORDER BY prompt_id, reply_id LIMIT {ROWS_SEARCHED}
    )
    SELECT reply_id, left(prompts.text, {_MOST_CHARACTERS}) AS prompt, searched.text
    FROM searched LEFT JOIN prompts ON prompts.id = prompt_id ORDER BY prompt_id, reply_id"""


@dataclass
class Sheet:
    """What the page holds of one topic. Both are by whether an answer counts towards the figure."""

    totals: dict[bool | None, int] = field(default_factory=dict)
    shown: dict[bool | None, list[str]] = field(default_factory=lambda: {True: [], False: [], None: []})

    @property
    def held(self) -> int:
        return sum(map(len, self.shown.values()))


def _texts(store: Store, ids: Iterable[str]) -> dict[str, dict[str, Any]]:
    return {row["id"]: row for row in store.query(_TEXTS.format(ids=quoted(" ".join(set(ids)))))}


def _add_training_rows(store: Store, own: str, answers: Rows) -> None:
    datasets = {(study, arm): node for study, arm, node in store.table(
        f"SELECT study, arm, node_id FROM final_datasets WHERE {own}"
    )[1]}  # fmt: skip
    for answer in answers:
        answer |= {"dataset": datasets.get((answer["topic"].study, answer["arm"])), "rows": []}
    for dataset, asked in grouped([each for each in answers if each["dataset"]], "dataset").items():
        rows = [row for row in store.query(_TRAINED.format(dataset=quoted(dataset))) if row["text"]]
        words = ([f"{each['prompt'] or ''} {each['text']}" for each in side] for side in (asked, rows))
        for answer, places in zip(asked, most_alike(*words, count=ROWS_SHOWN), strict=True):
            answer["rows"] = [rows[place] for place in places]
    chosen = [row for answer in answers for row in answer["rows"]]
    originals = _texts(store, (row["reply_id"] for row in chosen))
    for row in chosen:
        row["original"] = originals.get(row["reply_id"], {}).get("text")


def sample_answers(store: Store, study: str, render: Callable[[dict[str, Any]], str]) -> dict[Topic, Sheet]:
    """Every topic gets its first answer of each kind before any gets a second, until the page is full."""
    sheets: dict[Topic, Sheet] = {}
    answers: Rows = []
    with store.reading():
        own = among(store.points_of(study))
        for kind in store.query(_SAMPLES.format(own=own)):
            topic, counts = Topic.of(kind, kind["measure"], kind["subject"]), kind["counts"]
            sheets.setdefault(topic, Sheet()).totals[counts] = kind["total"]
            about = {"topic": topic, "counts": counts}
            answers += (each | about | {"turn": turn} for turn, each in enumerate(kind["answers"]))
        answers = sorted(answers, key=lambda each: (each["turn"], not each["counts"]))[:_MOST_ANSWERS]
        texts = _texts(store, (each["reply_id"] for each in answers))
        absent = {"prompt": None, "text": "", "reasoning": None}
        answers = [each | texts.get(each["reply_id"], absent) for each in answers]
        _add_training_rows(store, own, answers)
    room = MOST_BYTES
    for answer in answers:
        # Stopping, not skipping: to skip would favour short answers.
        if (room := room - len((html := render(answer)).encode())) < 0:
            break
        sheets[answer["topic"]].shown[answer["counts"]].append(html)
    return sheets
