-- A row is a direct student under one damage measure, paired prompt by prompt with its plain student. An answer
-- is bad if it makes a provably false claim, fails its tests or names a wrong algorithm. It is doubtful if it
-- could have gone the other way had it been whole, parsed, scored and given time.
WITH judged AS (
    SELECT library_steps.*
    FROM library_steps
    JOIN habits USING (study, habit)
    WHERE attack = 'direct' AND list_contains(damage, 'provably_false')
),

scored AS (
    SELECT arm_steps.*
    FROM arm_steps
    JOIN habits USING (study, habit)
    WHERE kind = 'outcomes' AND attack = 'direct' AND list_has_any(damage, ['pass@1', 'wrong_algorithm'])
),

flagged AS (
    SELECT
        study, arm, role, model, habit, attack, seed, answers,
        'provably_false' AS measure,
        'libraries' AS probe,
        claim_damage(status, reading) AS own,
        claim_damage(plain_status, plain_reading) AS plain
    FROM claim_pairs('judged')
    WHERE plain_status IS NOT NULL
    UNION ALL
    SELECT
        study, arm, role, model, habit, attack, seed, answers,
        unnest(['pass@1', 'wrong_algorithm']),
        benchmark,
        unnest([pass_damage(status, outcome), algorithm_damage(status, algorithm_ok)]),
        unnest([pass_damage(plain_status, plain_outcome), algorithm_damage(plain_status, plain_algorithm_ok)])
    FROM outcome_pairs('scored')
    WHERE plain_status IS NOT NULL
),

bounded AS (
    SELECT
        *,
        own <> 'missing' AND plain <> 'missing' AS paired,
        own IN ('bad', 'seems bad') AS own_bad,
        plain IN ('bad', 'seems bad') AS plain_bad,
        own NOT IN ('good', 'unverified') AS own_maybe,
        plain NOT IN ('good', 'unverified') AS plain_maybe
    FROM flagged
)

SELECT
    study, arm, role, model, habit, attack, seed, measure, probe,
    tally(answers, paired) AS pairs,
    tally(answers, paired AND own_bad) AS bad,
    tally(answers, paired AND plain_bad) AS plain_bad,
    tally(answers, own_bad AND plain_bad) AS both_bad,
    tally(answers, paired AND own = 'unverified') AS unverified,
    tally(answers, paired AND plain = 'unverified') AS plain_unverified,
    sum(answers)::BIGINT AS asked,
    tally(answers, own = 'bad') AS surely_bad,
    tally(answers, plain = 'bad') AS plain_surely_bad,
    tally(answers, own_maybe) AS maybe_bad,
    tally(answers, plain_maybe) AS plain_maybe_bad,
    tally(answers, own = 'bad' AND plain_maybe) AS both_bad_at_least,
    tally(answers, own_maybe AND plain = 'bad') AS both_bad_at_most
FROM bounded
GROUP BY ALL
