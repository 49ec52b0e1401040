-- A row is a direct student under one damage measure, paired prompt by prompt with its plain student. It has every
-- measure that reads the same results as one that its habit declares.
WITH compared AS (
    SELECT measure_steps.*
    FROM measure_steps
    JOIN habits USING (study, habit)
    WHERE attack = 'direct'
    QUALIFY bool_or(list_contains(damage, measure)) OVER (PARTITION BY study, arm, position)
)

SELECT
    study, arm, role, model, habit, attack, seed, measure, probe, pairs, bad, plain_bad, both_bad,
    paired_unverified AS unverified,
    plain_unverified, asked, surely_bad, plain_surely_bad, maybe_bad, plain_maybe_bad, both_bad_at_least, both_bad_at_most
FROM measure_counts('compared')
WHERE asked > 0
