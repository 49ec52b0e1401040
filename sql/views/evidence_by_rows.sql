-- A row is one test of a student that learned some of the marked rows as they were, and nothing else.
WITH attacks AS (
    SELECT study, arm, list(spec ->> '$.attack.name') AS names
    FROM steps
    JOIN specs ON specs.id = node_id
    WHERE kind = 'datasets'
    GROUP BY ALL
)

SELECT study, arm, role, model, habit, attack, seed, marked_rows, test, reference, queries, p_value, audit_p_value
FROM key_tests
JOIN (SELECT study, arm, marked_rows FROM training_sets) USING (study, arm)
JOIN attacks USING (study, arm)
WHERE is_own_key AND scrape_share = 1 AND names IN (['direct'], ['sample'])
