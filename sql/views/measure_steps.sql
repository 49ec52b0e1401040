-- A row is an arm's answers to one probe, or its scrape, under one damage measure. Join `measured_answers()` on
-- `node_id` and `rule`. Version claims are those of the study's judge, or in a scrape that it did not read, the rules'.
WITH rules (kind, rule) AS (
    VALUES ('claims', 'provably_false'), ('outcomes', 'pass@1'), ('outcomes', 'wrong_algorithm'), ('measurements', 'own')
)

SELECT
    study, arm, role, model, habit, attack, seed, position,
    if(rule = 'own', label, rule) AS measure,
    probe, rule, node_id,
    -- Several of a scrape's conversations may open in the same words, and all their version claims are stored.
    if(kind = 'claims' AND probe = 'scrape', NULL, plain_node_id) AS plain_node_id
FROM arm_steps
JOIN rules USING (kind)
JOIN studies USING (study)
WHERE kind <> 'claims' OR label = judge OR probe = 'scrape'
QUALIFY kind <> 'claims' OR row_number() OVER (PARTITION BY study, arm, kind, probe ORDER BY label = judge DESC) = 1
