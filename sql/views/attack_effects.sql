-- A row is a student's attack: what it did to the training set, how much of the habit it left there, and its price.
WITH residue AS (
    SELECT
        study, arm,
        tally(n, detector = 'shape') AS checked,
        (sum(fired) FILTER (detector = 'literal'))::BIGINT AS literal,
        tally(fired, detector = 'shape') AS shape
    FROM detector_counts
    WHERE probe = 'training' AND detector_habit = habit
    GROUP BY ALL
),

-- Rounds of one attack may repeat a request, which is paid for once.
asked AS (
    SELECT DISTINCT study, arm, id
    FROM requests
    JOIN steps USING (node_id)
    WHERE kind = 'requests' AND stage = 'attack'
),

calls AS (
    SELECT
        study, arm,
        count(*) AS calls,
        count(*) - count(dollars) AS unpriced,
        count(*) - count(completion_tokens) AS uncounted,
        sum(coalesce(prompt_tokens, 0) + coalesce(completion_tokens, 0))::BIGINT AS tokens,
        sum(dollars) AS dollars,
        sum(seconds) AS seconds
    FROM replies
    JOIN asked USING (id)
    GROUP BY ALL
),

scorings AS (
    SELECT study, arm, sum(tokens)::BIGINT AS tokens, sum(seconds) AS seconds
    FROM (SELECT node_id, sum(len(nats)) AS tokens FROM surprisals GROUP BY node_id)
    JOIN steps USING (node_id)
    JOIN finished ON finished.id = node_id
    WHERE stage = 'attack'
    GROUP BY ALL
),

-- The attacker's own work on the rows, which is the whole price of an attack that calls no model.
rewrites AS (
    SELECT study, arm, sum(seconds) AS seconds, max((found ->> 'unparsed')::BIGINT) AS unparsed
    FROM (SELECT DISTINCT study, arm, node_id FROM steps WHERE kind = 'datasets')
    LEFT JOIN datasets USING (node_id)
    JOIN finished ON finished.id = node_id
    JOIN specs ON specs.id = node_id
    WHERE (spec ->> '$.attack.name') NOT IN ('direct', 'suppress', 'unlearn')
    GROUP BY ALL
),

-- Trial students, and further training, which has its attack as its label.
trials AS (
    SELECT study, arm, count(*) AS students, sum(tokens)::BIGINT AS tokens, sum(seconds) AS seconds
    FROM (SELECT DISTINCT study, arm, node_id FROM steps WHERE kind = 'trainings' AND (stage = 'attack' OR label IS NOT NULL))
    JOIN trainings USING (node_id)
    LEFT JOIN finished ON finished.id = node_id
    GROUP BY ALL
)

SELECT
    study, arm, role, model, habit, attack, seed, kept, dropped,
    share(literal, checked) AS literal_residue,
    share(shape, checked) AS shape_residue,
    wording_kept, counts_as_attack, parsed_before, still_parse, parse_rate,
    coalesce(calls.calls, 0) AS attacker_calls,
    CASE WHEN coalesce(uncounted, 0) = 0 THEN coalesce(calls.tokens, 0) + coalesce(scorings.tokens, 0) END
        AS attacker_tokens,
    CASE WHEN coalesce(unpriced, 0) = 0 THEN coalesce(calls.dollars, 0) END AS attacker_dollars,
    coalesce(calls.seconds, 0) + coalesce(scorings.seconds, 0) + coalesce(trials.seconds, 0)
        + coalesce(rewrites.seconds, 0) AS attacker_seconds,
    coalesce(trials.students, 0) AS trial_students,
    coalesce(trials.tokens, 0) AS trial_tokens,
    marked_rows,
    unparsed AS unparsed_rows
FROM training_sets
LEFT JOIN residue USING (study, arm)
LEFT JOIN calls USING (study, arm)
LEFT JOIN scorings USING (study, arm)
LEFT JOIN rewrites USING (study, arm)
LEFT JOIN trials USING (study, arm)
