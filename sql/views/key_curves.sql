-- A row is one look of one test, at an arm under one key: its first answers to the audit's probes, or all of the
-- design's openings. `p_value` is for that look alone, and `audit_p_value` is what an audit that took it reports,
-- which also allows for every key under the same published commitment.
-- Under a green list, `with_variant` counts the pairs of tokens that were scored, and `matches` the green ones.
-- Under keyed choices, they count the choices that showed, and those in which the key's variant leads.
WITH tested AS (
    FROM arm_steps WHERE kind IN ('key_counts', 'green_counts') AND probe = 'audit'
),

counted AS MATERIALIZED (
    SELECT *, row_number() OVER () AS look FROM key_counts SEMI JOIN tested USING (node_id)
),

statistics AS (SELECT look AS test, coalesce(score, matches) AS matches, counts FROM counted),

evidence AS (
    SELECT
        node_id, queries,
        if(score IS NULL, coalesce(list_sum(flatten(counts)), 0), len(counts))::BIGINT AS with_variant,
        matches,
        len(counts) AS cells,
        p_value,
        coalesce(counted.test, 'sampled') AS test,
        reference,
        coalesce(splits, 1) AS splits
    FROM counted
    JOIN key_p_values('statistics') AS tails ON tails.test = look
    UNION ALL
    SELECT node_id, queries, pairs, green, NULL, p_value, 'sampled', NULL, 1 FROM green_curves
)

SELECT
    tested.study, arm, role, model, tested.habit, attack, seed, key_id,
    key_looks.habit = tested.habit AS is_own_key,
    queries, with_variant, matches, cells, p_value,
    audit_p_value(
        p_value,
        min(p_value) OVER (PARTITION BY tested.study, arm, key_id, test, reference ORDER BY queries),
        queries,
        if(test = 'sampled', key_looks.looks, [queries]),
        splits := splits * candidates
    ) AS audit_p_value,
    test, reference
FROM tested
JOIN evidence USING (node_id)
JOIN key_looks ON key_looks.study = tested.study AND key_id = label
