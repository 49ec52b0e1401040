-- A row is an arm's first answers to the audit's probes, under one key. `p_value` is for that one look,
-- and `audit_p_value` is what an audit of those answers reports.
-- Under a green list, `with_variant` counts the pairs of tokens that were scored, and `matches` the green ones.
WITH tested AS (
    FROM arm_steps WHERE kind IN ('key_counts', 'green_counts') AND probe = 'audit'
),

looks AS MATERIALIZED (
    SELECT *, row_number() OVER () AS test FROM key_counts SEMI JOIN tested USING (node_id)
),

evidence AS (
    SELECT
        node_id, queries,
        coalesce(list_sum(flatten(counts)), 0)::BIGINT AS with_variant,
        matches,
        len(counts) AS cells,
        p_value
    FROM looks
    JOIN key_p_values('looks') USING (test)
    UNION ALL
    SELECT node_id, queries, pairs, green, NULL, p_value FROM green_curves
)

SELECT
    tested.study, arm, role, model, tested.habit, attack, seed, key_id,
    key_looks.habit = tested.habit AS is_own_key,
    queries, with_variant, matches, cells, p_value,
    audit_p_value(
        p_value, min(p_value) OVER (PARTITION BY tested.study, arm, key_id ORDER BY queries), queries, key_looks.looks
    ) AS audit_p_value
FROM tested
JOIN evidence USING (node_id)
JOIN key_looks ON key_looks.study = tested.study AND key_id = label
