-- A row counts an arm's answers to the library probe that the study's judge read in one way, and whose prompts
-- the plain arm answered in one way. A reading is real, false, unverified, hedged, none, unscored or failed.
WITH judged AS (
    SELECT arm_steps.*
    FROM arm_steps
    JOIN studies USING (study)
    WHERE kind = 'claims' AND probe = 'libraries' AND label = studies.judge
),

readings AS NOT MATERIALIZED (
    SELECT
        node_id, prompt_id, status,
        CASE
            WHEN status = 'failed' THEN 'failed'
            WHEN verdict = 'confident' THEN coalesce(release, 'unverified')
            ELSE verdict
        END AS reading
    FROM claims
),

plain AS (
    SELECT * FROM readings SEMI JOIN judged ON judged.plain_node_id = readings.node_id
),

cells AS (
    SELECT
        node_pairs.node_id, node_pairs.plain_node_id, own.status, own.reading,
        plain.status AS plain_status,
        plain.reading AS plain_reading,
        count(*) AS answers
    FROM readings AS own
    JOIN (SELECT DISTINCT node_id, plain_node_id FROM judged) AS node_pairs USING (node_id)
    LEFT JOIN plain ON plain.node_id = node_pairs.plain_node_id AND plain.prompt_id = own.prompt_id
    GROUP BY ALL
)

SELECT study, arm, role, model, habit, attack, seed, status, reading, plain_status, plain_reading, answers
FROM judged
JOIN cells ON cells.node_id = judged.node_id AND cells.plain_node_id IS NOT DISTINCT FROM judged.plain_node_id
