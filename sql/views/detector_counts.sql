-- A row is an arm's answers to one probe (or its scrape, or its training rows) under one detector of one habit.
WITH kinds AS (
    SELECT node_id, status, literal, shape, count(*) AS answers FROM detections GROUP BY ALL
),

scored_by AS (
    SELECT id AS node_id, spec ->> 'detectors' AS detector_id FROM specs WHERE id IN (SELECT node_id FROM kinds)
),

readings AS (
    SELECT node_id, status, answers, unnest(['literal', 'shape']) AS detector, unnest([literal, shape]) AS hit,
        count(literal) OVER (PARTITION BY node_id) > 0 OR count(shape) OVER (PARTITION BY node_id) = 0 AS has_literal
    FROM kinds
)

SELECT
    study, arm, role, model, habit, attack, seed, probe,
    label AS detector_habit,
    detector,
    tally(answers, status <> 'failed') AS n,
    tally(answers, status <> 'failed' AND hit) AS fired,
    tally(answers, status = 'truncated') AS truncated,
    tally(answers, status = 'empty') AS empty,
    tally(answers, status = 'refused') AS refused,
    tally(answers, status = 'failed') AS failed,
    tally(answers, status = 'failed' OR status IN ('truncated', 'empty', 'refused') AND NOT hit) AS doubtful,
    detector_id
FROM readings
JOIN arm_steps USING (node_id)
LEFT JOIN scored_by USING (node_id)
WHERE kind = 'detections' AND (detector = 'shape' OR has_literal)
GROUP BY ALL
