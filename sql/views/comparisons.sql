-- A row is a habit on a student model and seed: what a verdict needs evidence for. It names the arms that give
-- the evidence, or null where one is absent or unfinished.
SELECT
    habits.study, habits.habit, student.model, student.seed, studies.min_effect,
    min(CASE WHEN status = 'done' AND student.habit = 'plain' AND attack = 'direct' THEN arm END) AS plain_arm,
    min(CASE WHEN status = 'done' AND student.habit = habits.habit AND attack = 'direct' THEN arm END) AS direct_arm,
    min(CASE WHEN status = 'done' AND student.habit = habits.habit AND attack = 'paraphrase' THEN arm END)
        AS paraphrase_arm
FROM habits
JOIN studies USING (study)
JOIN arms AS student USING (study)
WHERE role = 'student' AND habits.habit <> 'plain'
GROUP BY ALL
