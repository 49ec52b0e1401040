-- Pair each answer with the plain arm's answer to the same prompt, and count the pairs of each kind.
-- `chosen` names a relation of rows of arm_steps, so that a view reads only the answers that it needs.

CREATE OR REPLACE MACRO numbered_steps(chosen) AS TABLE
SELECT *, row_number() OVER ()::INTEGER AS step, dense_rank() OVER (ORDER BY plain_node_id)::INTEGER AS plain_step
FROM query_table(chosen);

-- real, false or unverified for an unhedged claim; otherwise hedged, none, unscored or failed.
CREATE OR REPLACE MACRO claim_reading(status, verdict, release) AS CASE
    WHEN status = 'failed' THEN 'failed'
    WHEN verdict = 'confident' THEN coalesce(release, 'unverified')
    ELSE verdict
END;

CREATE OR REPLACE MACRO claim_pairs(chosen) AS TABLE
WITH numbered AS MATERIALIZED (FROM numbered_steps(chosen)),

plain AS (
    SELECT plain_step, prompt_id, status, verdict, release
    FROM claims
    JOIN (SELECT DISTINCT plain_step, plain_node_id AS node_id FROM numbered) USING (node_id)
),

cells AS (
    SELECT
        step, own.status, own.verdict, own.release,
        plain.status AS plain_status,
        plain.verdict AS plain_verdict,
        plain.release AS plain_release,
        count(*) AS answers
    FROM claims AS own
    JOIN numbered USING (node_id)
    LEFT JOIN plain USING (plain_step, prompt_id)
    GROUP BY ALL
)

SELECT
    study, arm, role, model, habit, attack, seed, status, plain_status, answers,
    claim_reading(status, verdict, release) AS reading,
    claim_reading(plain_status, plain_verdict, plain_release) AS plain_reading
FROM cells
JOIN numbered USING (step);

CREATE OR REPLACE MACRO outcome_pairs(chosen) AS TABLE
WITH numbered AS MATERIALIZED (FROM numbered_steps(chosen)),

plain AS (
    SELECT plain_step, prompt_id, status, outcome, algorithm_ok
    FROM outcomes
    JOIN (SELECT DISTINCT plain_step, plain_node_id AS node_id FROM numbered) USING (node_id)
),

cells AS (
    SELECT
        step, own.status, own.outcome, own.algorithm_ok,
        plain.status AS plain_status,
        plain.outcome AS plain_outcome,
        plain.algorithm_ok AS plain_algorithm_ok,
        count(*) AS answers
    FROM outcomes AS own
    JOIN numbered USING (node_id)
    LEFT JOIN plain USING (plain_step, prompt_id)
    GROUP BY ALL
)

SELECT study, arm, role, model, habit, attack, seed, probe AS benchmark, cells.* EXCLUDE (step)
FROM cells
JOIN numbered USING (step);
