-- A row is a habit on a student model where the habit fails: a verdict is no, or in some seed the direct student does
-- not match its key or, without one, shows its shape no more clearly than the plain student does. A mark whose aim is
-- proof does not fail by being harmless.
WITH inherited AS (
    SELECT study, habit, model, bool_and(ci_low > plain_ci_high) AS is_inherited
    FROM detection
    WHERE role = 'student' AND attack = 'direct' AND detector = 'shape' AND detector_habit = habit
    GROUP BY ALL
),

judged AS (
    SELECT
        *,
        CASE
            WHEN proved <> 'yes' AND direct_p_value IS NOT NULL THEN 'The direct student is not shown to carry the key.'
            WHEN proved IS NULL AND NOT is_inherited THEN 'The direct student is not shown to inherit the habit.'
        END AS not_inherited
    FROM verdicts
    LEFT JOIN inherited USING (study, habit, model)
)

SELECT study, habit, model, coalesce(not_inherited, reason) AS reason
FROM judged
WHERE habit <> control_habit() AND (not_inherited IS NOT NULL OR if(aim = 'proof', detectable, is_caltrop) = 'no')
