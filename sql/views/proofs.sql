-- A row is a student of a keyed mark, under its own key: would an audit have matched it? `finding` is proved, lost or
-- unclear. An audit never clears a model, so lost takes every probe of the design, or as many as proved the direct student.
WITH best AS (
    SELECT
        study, arm, role, model, habit, attack, seed, key_id,
        first(test ORDER BY audit_p_value, test DESC) AS test,
        min(audit_p_value) AS audit_p_value,
        min(audit_p_value) FILTER (test = 'sampled') AS sampled_p_value,
        max(queries) FILTER (test = 'sampled') AS queries
    FROM key_tests
    WHERE is_own_key AND role = 'student'
    GROUP BY ALL
),

-- Format 3 did not store the level, so it is taken to be the default.
judged AS (
    SELECT best.*, coalesce(level, 0.001) AS level, key_looks.looks, status
    FROM best
    JOIN study_keys USING (study, habit, key_id)
    JOIN key_looks USING (study, habit, key_id)
    JOIN (SELECT study, arm, status FROM arms) USING (study, arm)
)

SELECT
    study, arm, role, model, habit, attack, seed, key_id, test, queries, audit_p_value, level,
    CASE
        WHEN audit_p_value <= level THEN 'proved'
        WHEN audit_p_value IS NULL OR status <> 'done' OR (study, arm) IN (SELECT study, arm FROM broken_students)
            THEN 'unclear'
        WHEN queries >= looks[-1] THEN 'lost'
        WHEN queries >= min(queries) FILTER (attack = 'direct' AND audit_p_value <= level)
            OVER (PARTITION BY study, habit, model, seed) THEN 'lost'
        ELSE 'unclear'
    END AS finding,
    sampled_p_value
FROM judged
