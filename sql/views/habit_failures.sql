-- A row is a habit on a student model where the habit fails: a verdict is no, or in some seed the direct student
-- shows its shape no more clearly than the plain student does.
WITH inherited AS (
    SELECT study, habit, model, bool_and(ci_low > plain_ci_high) AS is_inherited
    FROM detection
    WHERE role = 'student' AND attack = 'direct' AND detector = 'shape' AND detector_habit = habit
    GROUP BY ALL
)

SELECT
    study, habit, model,
    CASE WHEN NOT is_inherited THEN 'The direct student is not shown to inherit the habit.' ELSE reason END AS reason
FROM verdicts
LEFT JOIN inherited USING (study, habit, model)
WHERE habit <> control_habit() AND (NOT is_inherited OR is_caltrop = 'no')
