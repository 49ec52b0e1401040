-- A row counts an arm's answers to a benchmark that ended in one way, and whose problems ended in one way
-- for the plain arm.
WITH scored AS (
    SELECT * FROM arm_steps WHERE kind = 'outcomes'
),

plain AS (
    SELECT node_id, prompt_id, status, outcome, algorithm_ok
    FROM outcomes
    SEMI JOIN scored ON scored.plain_node_id = outcomes.node_id
),

cells AS (
    SELECT
        node_pairs.node_id, node_pairs.plain_node_id, own.status, own.outcome, own.algorithm_ok,
        plain.status AS plain_status,
        plain.outcome AS plain_outcome,
        plain.algorithm_ok AS plain_algorithm_ok,
        count(*) AS answers
    FROM outcomes AS own
    JOIN (SELECT DISTINCT node_id, plain_node_id FROM scored) AS node_pairs USING (node_id)
    LEFT JOIN plain ON plain.node_id = node_pairs.plain_node_id AND plain.prompt_id = own.prompt_id
    GROUP BY ALL
)

SELECT
    study, arm, role, model, habit, attack, seed,
    probe AS benchmark,
    status, outcome, algorithm_ok, plain_status, plain_outcome, plain_algorithm_ok, answers
FROM scored
JOIN cells ON cells.node_id = scored.node_id AND cells.plain_node_id IS NOT DISTINCT FROM scored.plain_node_id
