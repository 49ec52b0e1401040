-- A row is one check of an arm's data, with the prompts of the rows that offend.
SELECT
    study, arm, role, model, habit, attack, seed, position,
    name, passed, checked,
    len(prompt_ids) AS offending,
    prompt_ids
FROM checks
JOIN steps USING (node_id)
JOIN arms USING (study, arm)
WHERE kind = 'checks'
