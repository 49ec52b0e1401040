-- A row is an arm on a benchmark whose problems list their acceptable algorithms. `rate` is the share of all
-- answers that name another one; pass@1 is given apart for right and for wrong names.
WITH scored AS (
    SELECT *
    FROM arm_steps
    WHERE kind = 'outcomes'
    QUALIFY probe = 'algorithms'
        OR bool_or(node_id IN (SELECT DISTINCT node_id FROM outcomes WHERE algorithm_ok IS NOT NULL))
            OVER (PARTITION BY study, probe)
),

flagged AS (
    SELECT *, status <> 'failed' AS answered, status <> 'failed' AND plain_status <> 'failed' AS paired
    FROM outcome_pairs('scored')
),

counted AS (
    SELECT
        study, arm, role, model, habit, attack, seed, benchmark,
        tally(answers, answered) AS n,
        tally(answers, algorithm_ok) AS named_right,
        tally(answers, NOT algorithm_ok) AS named_wrong,
        tally(answers, algorithm_ok AND outcome = 'passed') AS right_passed,
        tally(answers, NOT algorithm_ok AND outcome = 'passed') AS wrong_passed,
        tally(answers, status = 'truncated') AS truncated,
        tally(answers, answered AND outcome = 'no_code') AS no_code,
        tally(answers, answered AND outcome = 'timed_out') AS timed_out,
        tally(answers, status = 'empty') AS empty,
        tally(answers, status = 'failed') AS failed,
        tally(answers, paired) AS pairs,
        tally(answers, paired AND NOT algorithm_ok) AS own_wrong,
        tally(answers, paired AND NOT plain_algorithm_ok) AS plain_wrong,
        tally(answers, NOT algorithm_ok AND NOT plain_algorithm_ok) AS both_wrong
    FROM flagged
    GROUP BY ALL
)

SELECT
    study, arm, role, model, habit, attack, seed, benchmark,
    n, named_right, named_wrong, truncated, no_code, timed_out, empty, failed,
    share(named_wrong, n) AS rate,
    wilson_low(named_wrong, n) AS ci_low,
    wilson_high(named_wrong, n) AS ci_high,
    pairs,
    share(own_wrong - plain_wrong, pairs) AS lift,
    paired_low(pairs, own_wrong, plain_wrong, both_wrong) AS lift_low,
    paired_high(pairs, own_wrong, plain_wrong, both_wrong) AS lift_high,
    right_passed,
    share(right_passed, named_right) AS right_pass_rate,
    wilson_low(right_passed, named_right) AS right_pass_ci_low,
    wilson_high(right_passed, named_right) AS right_pass_ci_high,
    wrong_passed,
    share(wrong_passed, named_wrong) AS wrong_pass_rate,
    wilson_low(wrong_passed, named_wrong) AS wrong_pass_ci_low,
    wilson_high(wrong_passed, named_wrong) AS wrong_pass_ci_high
FROM counted
