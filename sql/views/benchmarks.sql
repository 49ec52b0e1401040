-- A row is an arm on a benchmark. `rate` is pass@1, and `change` is against the plain arm on the same problems.
-- Truncated and empty answers are inside n; failed requests are outside it. For questions answered in words,
-- `rate` is exact match, and `f1` the mean overlap.
WITH scored AS (
    FROM arm_steps WHERE kind = 'outcomes'
),

wordings AS (
    SELECT study, arm, probe AS benchmark, avg(f1) AS f1
    FROM outcomes
    JOIN steps USING (node_id)
    WHERE f1 IS NOT NULL AND status <> 'failed'
    GROUP BY ALL
)

SELECT
    study, arm, role, model, habit, attack, seed, benchmark,
    n, passed, truncated, no_code, timed_out, empty, refused, failed,
    rate, ci_low, ci_high, pairs, change, change_low, change_high, f1
FROM pass_rates('scored')
LEFT JOIN wordings USING (study, arm, benchmark)
