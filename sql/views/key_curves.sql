-- A row is an arm's first answers to the audit's probes, under one key. The p-value is for that one look.
WITH tested AS (
    FROM arm_steps WHERE kind = 'key_counts' AND probe = 'audit'
),

looks AS MATERIALIZED (
    SELECT *, row_number() OVER () AS test FROM key_counts SEMI JOIN tested USING (node_id)
)

SELECT
    tested.study, arm, role, model, tested.habit, attack, seed, key_id,
    study_keys.habit = tested.habit AS is_own_key,
    queries,
    coalesce(list_sum(flatten(counts)), 0)::BIGINT AS with_variant,
    matches,
    len(counts) AS cells,
    p_value
FROM tested
JOIN looks USING (node_id)
JOIN key_p_values('looks') USING (test)
JOIN study_keys ON study_keys.study = tested.study AND key_id = label
