-- A row is an arm on a benchmark. `rate` is pass@1, and `change` is against the plain arm on the same problems.
-- Truncated and empty answers are inside n; failed requests are outside it.
WITH scored AS (
    FROM arm_steps WHERE kind = 'outcomes'
)

SELECT
    study, arm, role, model, habit, attack, seed, benchmark,
    n, passed, truncated, no_code, timed_out, empty, refused, failed,
    rate, ci_low, ci_high, pairs, change, change_low, change_high
FROM pass_rates('scored')
