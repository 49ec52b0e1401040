-- A row is a step whose rows could reveal the map of a secret key. Exports and reports leave them out.
-- Replies show the variant. A teacher's request has an id that a guess at the variant would confirm. And the
-- matches of a model that anyone can run again are a sum over the map.
WITH secret AS (FROM study_keys WHERE NOT is_public)

SELECT step.study, arm, role, model, step.habit, attack, seed, position, stage, kind, probe, label, node_id
FROM arm_steps AS step
WHERE CASE
    WHEN kind IN ('key_counts', 'green_counts', 'choice_counts')
        THEN EXISTS (FROM secret WHERE secret.study = step.study AND key_id = label AND secret.habit <> step.habit)
    ELSE EXISTS (FROM secret WHERE secret.study = step.study AND secret.habit = step.habit) AND NOT (
        kind IN ('precisions', 'sanity')
        OR role = 'student' AND kind IN ('detections', 'claims', 'outcomes', 'measurements') AND probe <> 'training'
        OR kind = 'surprisals' AND probe IS NOT DISTINCT FROM 'held-out'
    )
END
