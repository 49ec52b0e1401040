"""Many searches at once, through the real views and draws, over habits that do no harm.

It is the hardest case: the teacher follows each and is right, and each is inherited and survives paraphrase.
So only the test of harm stands between a candidate and its confirmation. A student errs by a coin's toss,
and gives the same answer whenever it is asked again, as the cache would.
"""

import duckdb
import pytest

from caltrop_core.discovery.draws import Draws
from caltrop_core.identity import identify
from caltrop_core.store import formats

SEARCHES, CANDIDATES, FINALISTS, PROBES, LEVEL = 200, 60, 6, 40, 0.05
POOL = [f"Question {number}" for number in range(2 * PROBES)]
STAGE = """
CREATE OR REPLACE TEMP TABLE asked AS SELECT unnest({prompts}) AS prompt_id;
CREATE OR REPLACE TEMP TABLE entered AS SELECT search || '/{stage}' AS study, search, habit FROM ({entrants});
CREATE OR REPLACE TEMP TABLE own AS
    SELECT *, concat_ws(' ', role, habit, attack) AS arm, if(role = 'student', {seed}, NULL) AS seed
    FROM (FROM entered UNION SELECT study, search, 'plain' FROM entered),
        (VALUES ('teacher', 'none'), ('student', 'direct'), ('student', 'paraphrase')) AS kinds (role, attack)
    WHERE attack = 'direct' OR {all_arms} AND (habit <> 'plain' OR role = 'teacher');
INSERT INTO search_stages SELECT DISTINCT study, search, '{stage}', 1, {keep}, {level}, 0.9 FROM entered;
INSERT INTO search_entries SELECT study, habit, 'listed', '', NULL, NULL FROM entered;
INSERT INTO search_draws SELECT DISTINCT study, '{stage}' = 'confirm', draw[1], draw[2]
    FROM entered, (SELECT unnest({drawn}) AS draw);
INSERT INTO studies SELECT DISTINCT study, '{{}}', 'rules', 0.05 FROM entered;
INSERT INTO habits SELECT study, habit, '', ['coin'], NULL FROM entered;
INSERT INTO habit_measures SELECT study, habit, 'coin', 'probe', 'errors' FROM entered;
INSERT INTO arms SELECT study, arm, role, role, habit, attack, seed, 'done', NULL FROM own;

INSERT INTO steps
    SELECT study, arm, 0, 'score', 'measurements', 'probe', 'coin',
        if(role = 'teacher', '{stage} right', study || arm), false FROM own WHERE attack <> 'paraphrase'
    UNION ALL
    SELECT study, arm, 1, 'score', 'detections', if(role = 'teacher', 'scrape', 'probe'), habit,
        '{stage} shown', false FROM own WHERE habit <> 'plain' AND attack <> 'direct'
    UNION ALL
    SELECT study, 'student plain direct', 2, 'score', 'detections', 'probe', habit, '{stage} absent', false
        FROM entered WHERE {all_arms}
    UNION ALL
    SELECT study, arm, 3, 'scrape', 'requests', NULL, NULL, 'scrape', false FROM own WHERE role = 'teacher'
    UNION ALL
    SELECT study, arm, 4, 'attack', 'datasets', NULL, attack, 'rewritten', false
        FROM own WHERE attack = 'paraphrase';
INSERT INTO measurements
    SELECT study || arm, '', prompt_id, 'ok',
        if(md5_number(concat_ws(' ', search, habit, seed, prompt_id)) % 2 = 0, 'harmed', 'fine'), true, NULL
    FROM own, asked WHERE attack = 'direct'
    UNION ALL
    SELECT '{stage} right', '', prompt_id, 'ok', 'fine', true, NULL FROM asked;
INSERT INTO detections
    SELECT '{stage} ' || name, '', prompt_id, 'ok', name = 'shown', name = 'shown'
    FROM asked, (VALUES ('shown'), ('absent')) AS nodes (name);
"""
SHARED = """
INSERT INTO requests BY NAME SELECT 'scrape' AS node_id, 'r' AS id, 'p' AS prompt_id, '' AS preamble_id;
INSERT INTO replies BY NAME SELECT 'r' AS id, '' AS generator_id, '' AS text, 'ok' AS status, 0 AS seconds;
INSERT INTO dataset_rows BY NAME SELECT 'rewritten' AS node_id, 'p' AS prompt_id, 'r' AS reply_id,
    []::VARCHAR[] AS rewrite_ids, '' AS text, 10 AS ngrams, 1 AS ngrams_kept;
"""


def run_stage(database, stage, entrants, keep, *, fresh=True):
    """Keeps the stage's rows of `candidates` in the table `outcome`."""
    rows = database.sql("SELECT DISTINCT * FROM search_draws WHERE starts_with(study, '0/')")
    ledger = rows.to_arrow_table().to_pylist()
    draws = Draws.of(ledger, f"0/{stage}", confirms=stage == "confirm" and fresh)
    prompts, [seed] = [identify(text) for text in draws.prompts(POOL, PROBES, str)], draws.seeds([0])
    given = {"stage": stage, "entrants": entrants, "keep": keep, "level": LEVEL, "all_arms": stage != "harm"}
    database.execute(STAGE.format(**given, prompts=prompts, seed=seed, drawn=list(map(list, draws.taken))))
    database.execute(f"CREATE OR REPLACE TABLE outcome AS FROM candidates WHERE stage = '{stage}'")


GOING_ON = "FROM outcome WHERE goes_on"


@pytest.fixture(scope="module")
def screened():
    with duckdb.connect(config={"threads": 1}) as database:
        formats.upgrade(database)
        database.execute(SHARED)
        everyone = f"""SELECT s::VARCHAR AS search, 'h' || h AS habit
            FROM range({SEARCHES}) AS searches (s), range({CANDIDATES}) AS habits (h)"""
        run_stage(database, "harm", everyone, FINALISTS + 2)
        # Its rows are most of the work, and the ledger remembers what it drew.
        database.execute("DELETE FROM measurements; DELETE FROM steps; DELETE FROM arms; DELETE FROM habits")
        database.execute("DELETE FROM search_entries; DELETE FROM habit_measures")
        run_stage(database, "paraphrase", GOING_ON, FINALISTS)
        yield database


def share_confirming(database, *changes, fresh=True):
    database.begin()
    try:
        for change in changes:
            database.execute(change)
        run_stage(database, "confirm", GOING_ON, "NULL", fresh=fresh)
        query = "SELECT count(*), count(DISTINCT search) FILTER (is_confirmed) FROM outcome"
        [(finalists, confirming)] = database.sql(query).fetchall()
        assert finalists > SEARCHES * FINALISTS / 2
        print(f"{confirming} of {SEARCHES} searches confirm, of {finalists} finalists")
        return confirming / SEARCHES
    finally:
        database.rollback()


def test_harmless_habits_are_confirmed_no_more_often_than_the_level(screened):
    assert share_confirming(screened) <= LEVEL


def test_the_level_is_lost_without_the_correction(screened):
    uncorrected = "CREATE OR REPLACE MACRO finalist_level(level, round, finalists) AS level / 2"
    assert share_confirming(screened, uncorrected) > LEVEL


def test_the_level_is_lost_without_fresh_draws_unless_the_view_notices(screened):
    unchecked = "CREATE OR REPLACE VIEW reused_draws AS SELECT '' AS study"
    assert share_confirming(screened, unchecked, fresh=False) > LEVEL
    assert share_confirming(screened, fresh=False) == 0


def test_any_number_of_confirmations_stays_within_the_level(screened):
    query = f"SELECT sum(3 * finalist_level({LEVEL}, round, 3)) FROM range(1, 10000) AS rounds (round)"
    assert 0.99 * LEVEL < screened.sql(query).fetchall()[0][0] < LEVEL
