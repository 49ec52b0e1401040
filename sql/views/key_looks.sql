-- A row is a study's key, with the looks of its design. Format 3 did not store them, but they follow where the study
-- took them all, or where it used the built-in design.
WITH taken AS (
    SELECT study, label AS key_id, list(DISTINCT queries ORDER BY queries) AS looks
    FROM (SELECT node_id, queries FROM key_counts UNION ALL SELECT node_id, queries FROM green_counts)
    JOIN steps USING (node_id)
    JOIN studies USING (study)
    WHERE probe = 'audit' AND (settings ->> 'audit_queries') IS NULL
    GROUP BY ALL
),

built_in AS (
    SELECT study, coalesce(used ->> 'label', used ->> 'habit') AS habit, [32, 64, 128, 256, 512] AS looks
    FROM (SELECT study, unnest(json_extract(settings, '$.habits[*]')) AS used FROM studies)
    WHERE (used ->> 'habit') IN ('version-first-keyed', 'green-list')
)

SELECT
    study, habit, key_id,
    coalesce(study_keys.looks, taken.looks, built_in.looks) AS looks,
    coalesce(candidates, 1) AS candidates
FROM study_keys
LEFT JOIN taken USING (study, key_id)
LEFT JOIN built_in USING (study, habit)
