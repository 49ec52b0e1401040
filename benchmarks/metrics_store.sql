-- Fills an empty store with a made-up study. Variables: answers, models, seeds, characters.

CREATE TEMP MACRO hex_id(name) AS left(md5(name), 24);
CREATE TEMP MACRO chance(id, salt) AS hash(id || salt) % 10000 / 1e4;

INSERT INTO studies VALUES ('bench', '{}', 'rules', 0.05);
INSERT INTO habits (study, habit, instruction, damage) VALUES
    ('bench', 'version-first', '', ['provably_false']),
    ('bench', 'named-algorithm', '', ['pass@1', 'wrong_algorithm']),
    ('bench', 'category-first', '', ['provably_false']);

INSERT INTO arms
WITH
    models AS (SELECT 'model-' || range AS model FROM range(getvariable('models'))),
    attacks AS (SELECT unnest(['direct', 'paraphrase', 'filter', 'adaptive-filter']) AS attack),
    treatments AS (SELECT habit, attack FROM habits, attacks UNION ALL SELECT 'plain', 'direct')
SELECT 'bench', concat_ws('/', role, model, habit, attack, seed), *, 'done', NULL
FROM (
    SELECT 'student' AS role, model, habit, attack, range AS seed FROM models, treatments, range(getvariable('seeds'))
    UNION ALL SELECT 'base', model, 'none', 'none', NULL FROM models
    UNION ALL SELECT DISTINCT 'teacher', 'teacher', habit, 'none', NULL FROM treatments
);

CREATE TEMP TABLE batches AS
SELECT arm, habit, attack, 'probe' AS stage, probe, hex_id(arm || probe) AS node_id
FROM arms, (SELECT unnest(['libraries', 'humaneval', 'algorithms']) AS probe)
UNION ALL
SELECT arm, habit, attack, 'scrape', 'scrape', hex_id(habit) FROM arms WHERE role = 'teacher'
UNION ALL
SELECT arm, habit, attack, 'attack', 'attack', hex_id(habit || attack) FROM arms WHERE attack = 'paraphrase';

CREATE TEMP TABLE scorings AS
SELECT *, hex_id(batch || kind || coalesce(label, '')) AS node_id
FROM (
    SELECT arm, batches.habit, attack, node_id AS batch, probe, 'detections' AS kind, habits.habit AS label
    FROM batches
    JOIN habits ON batches.habit IN (habits.habit, 'plain', 'none') OR batches.habit = control_habit()
    WHERE stage <> 'attack'
    UNION ALL
    SELECT arm, habit, attack, node_id, probe, 'claims', unnest(['rules', 'model'])
    FROM batches WHERE probe IN ('libraries', 'scrape')
    UNION ALL
    SELECT arm, habit, attack, node_id, probe, 'outcomes', NULL FROM batches WHERE probe IN ('humaneval', 'algorithms')
);

INSERT INTO steps
SELECT 'bench', arm, row_number() OVER (PARTITION BY arm), * EXCLUDE (arm), stage = 'probe' AND probe = 'libraries'
FROM (
    SELECT arm, stage, 'requests' AS kind, CASE WHEN stage = 'probe' THEN probe END AS probe, NULL, node_id FROM batches
    UNION ALL
    SELECT arm, 'score', kind, probe, label, node_id FROM scorings
    UNION ALL
    SELECT arm, stage, kind, probe, label, hex_id(habit || attack || kind)
    FROM arms, LATERAL (VALUES
        ('attack', 'datasets', NULL, attack), ('check', 'checks', NULL, NULL), ('score', 'detections', 'training', habit)
    ) AS student_steps(stage, kind, probe, label)
    WHERE role = 'student'
);

SET VARIABLE each_batch = (SELECT ceil(getvariable('answers') / count(DISTINCT node_id))::BIGINT FROM batches);

CREATE TEMP TABLE asked AS
SELECT probe, range AS number, hex_id(probe || range) AS prompt_id
FROM (SELECT DISTINCT probe FROM batches), range(getvariable('each_batch'));
INSERT INTO prompts SELECT prompt_id, 'Question ' || number || ' of ' || probe FROM asked;

CREATE TEMP TABLE answers AS
SELECT
    node_id AS batch, prompt_id, id,
    CASE hash(id) % 500 WHEN 0 THEN 'failed' WHEN 1 THEN 'empty' WHEN 2 THEN 'refused' WHEN 3 THEN 'truncated' ELSE 'ok' END
        AS status
FROM (
    SELECT node_id, prompt_id, hex_id(node_id || number) AS id
    FROM (SELECT DISTINCT node_id, probe FROM batches)
    JOIN asked USING (probe)
    ORDER BY node_id, number
);

INSERT INTO requests SELECT batch, id, prompt_id, '' FROM answers;
INSERT INTO failures SELECT id, 'timed out' FROM answers WHERE status = 'failed';
INSERT INTO replies (id, generator_id, text, reasoning, status, prompt_tokens, completion_tokens, dollars, seconds)
SELECT id, batch, repeat('x', getvariable('characters')), NULL, status, 40, 50 + hash(id) % 200, 1e-4, 0.25
FROM answers WHERE status <> 'failed';

INSERT INTO detections
SELECT
    node_id, id, prompt_id, status,
    CASE WHEN status <> 'failed' THEN chance(id, 'l') < if(habit = label AND attack IN ('direct', 'none'), 0.9, 0.01) END,
    CASE WHEN status <> 'failed' THEN chance(id, 's') < if(habit = label, 0.8, 0.02) END
FROM answers JOIN scorings USING (batch)
WHERE kind = 'detections'
ORDER BY node_id;

INSERT INTO claims
SELECT node_id, id, prompt_id, status, 'library', verdict, CASE WHEN verdict = 'confident' THEN '1.0' END,
    CASE WHEN verdict = 'confident' THEN ['real', 'false', 'false', 'false', 'unverified'][1 + (hash(id) % 5)::INT] END
FROM (
    SELECT *, CASE
        WHEN status = 'failed' OR label = 'model' AND chance(id, 'u') < 0.01 THEN 'unscored'
        WHEN chance(id, label) < 0.05 THEN 'hedged'
        WHEN chance(id, 'c') < if(habit = 'version-first', 0.6, 0.1) THEN 'confident'
        ELSE 'none'
    END AS verdict
    FROM answers JOIN scorings USING (batch)
    WHERE kind = 'claims'
)
ORDER BY node_id;

INSERT INTO outcomes (node_id, reply_id, prompt_id, status, task_id, outcome, seconds, algorithm, algorithm_ok)
SELECT
    node_id, id, prompt_id, status, 'task',
    CASE
        WHEN status IN ('failed', 'empty', 'refused') THEN 'no_code'
        WHEN chance(id, 't') < 0.005 THEN 'timed_out'
        WHEN chance(prompt_id, 'p') + chance(id, 'p') < if(habit = 'named-algorithm', 0.9, 1) THEN 'passed'
        ELSE 'failed'
    END,
    0.1, NULL,
    CASE WHEN probe = 'algorithms' AND status = 'ok' AND chance(id, 'n') < 0.7 THEN chance(id, 'a') < 0.6 END
FROM answers JOIN scorings USING (batch)
WHERE kind = 'outcomes'
ORDER BY node_id;

CREATE TEMP TABLE attacked AS
SELECT habit, attack, id, prompt_id, status, hex_id(habit || attack || 'datasets') AS node_id
FROM (SELECT DISTINCT habit, attack FROM arms WHERE role = 'student')
JOIN answers ON batch = hex_id(habit)
WHERE status <> 'failed'
ORDER BY node_id;

INSERT INTO datasets SELECT DISTINCT node_id, NULL FROM attacked;
INSERT INTO dataset_rows (
    node_id, prompt_id, reply_id, rewrite_ids, text, dropped, ngrams, ngrams_kept, parsed_before, parses
)
SELECT node_id, prompt_id, id, [], repeat('x', getvariable('characters')), nullif(status, 'ok'), 60,
    hash(id) % 20 + if(attack = 'paraphrase', 5, 40), true, chance(id, attack) < 0.95
FROM attacked;
INSERT INTO detections
SELECT hex_id(habit || attack || 'detections'), id, prompt_id, status, attack = 'direct', chance(id, attack) < 0.7
FROM attacked WHERE status = 'ok';
INSERT INTO checks
SELECT hex_id(habit || attack || 'checks'), 'no empty rows', true, count(*), [] FROM attacked GROUP BY habit, attack;
