-- A row is a damage measure that a habit declares, with its probe and what it counts. One without a probe is taken
-- on every benchmark.
WITH of_every_study (measure, probe, harms) AS (
    VALUES
        ('provably_false', 'libraries', 'provably false version claims'),
        ('wrong_algorithm', 'algorithms', 'wrong algorithms'),
        ('pass@1', NULL, 'failed problems')
)

SELECT study, habit, measure, probe, harms
FROM (SELECT DISTINCT study, habit, unnest(damage) AS measure FROM habits)
JOIN of_every_study USING (measure)
UNION ALL
SELECT study, habit, measure, probe, harms FROM habit_measures
