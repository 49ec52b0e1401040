-- By how many points does each habit raise provably false version claims?
SELECT
    study, model, habit, seed, n,
    round(100 * provably_false_lift, 1) AS points,
    round(100 * provably_false_lift_low, 1) AS low,
    round(100 * provably_false_lift_high, 1) AS high
FROM false_versions
WHERE role = 'student' AND attack = 'direct' AND habit <> 'plain'
ORDER BY study, points DESC
