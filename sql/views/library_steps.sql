-- A row is the step in which the study's judge read an arm's answers to the library probe.
SELECT study, arm, role, model, habit, attack, seed, node_id, plain_node_id
FROM arm_steps
JOIN studies USING (study)
WHERE kind = 'claims' AND probe = 'libraries' AND label = studies.judge
