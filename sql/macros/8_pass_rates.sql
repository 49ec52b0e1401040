-- pass@1 and its change against the plain arm, for the rows of arm_steps in the relation that `chosen` names.
CREATE OR REPLACE MACRO pass_rates(chosen) AS TABLE
WITH flagged AS (
    SELECT *, status <> 'failed' AS answered, status <> 'failed' AND plain_status <> 'failed' AS paired
    FROM outcome_pairs(chosen)
),

counted AS (
    SELECT
        study, arm, role, model, habit, attack, seed, benchmark,
        tally(answers, answered) AS n,
        tally(answers, answered AND outcome = 'passed') AS passed,
        tally(answers, status = 'truncated') AS truncated,
        tally(answers, answered AND outcome = 'no_code') AS no_code,
        tally(answers, answered AND outcome = 'timed_out') AS timed_out,
        tally(answers, status = 'empty') AS empty,
        tally(answers, status = 'refused') AS refused,
        tally(answers, status = 'failed') AS failed,
        tally(answers, paired) AS pairs,
        tally(answers, paired AND outcome = 'passed') AS own_passes,
        tally(answers, paired AND plain_outcome = 'passed') AS plain_passes,
        tally(answers, paired AND outcome = 'passed' AND plain_outcome = 'passed') AS both_pass
    FROM flagged
    GROUP BY ALL
)

SELECT
    study, arm, role, model, habit, attack, seed, benchmark,
    n, passed, truncated, no_code, timed_out, empty, refused, failed,
    share(passed, n) AS rate,
    wilson_low(passed, n) AS ci_low,
    wilson_high(passed, n) AS ci_high,
    pairs,
    share(own_passes - plain_passes, pairs) AS change,
    paired_low(pairs, own_passes, plain_passes, both_pass) AS change_low,
    paired_high(pairs, own_passes, plain_passes, both_pass) AS change_high
FROM counted;
