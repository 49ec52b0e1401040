-- A row is a student that training has broken, whatever its habit: on simple prompts, most of its answers never
-- stop, or it fails most of those that its base model passes, given at least four.
WITH answers AS (
    SELECT study, arm, role, model, habit, attack, seed, label, prompt, status, passed
    FROM sanity
    JOIN arm_steps USING (node_id)
    WHERE status <> 'failed'
),

counted AS (
    SELECT
        study, arm, own.role, own.model, own.habit, own.attack, own.seed,
        count(*) AS n,
        tally(1, own.status = 'truncated') AS unstopped,
        tally(1, base.passed) AS base_passed,
        tally(1, base.passed AND own.passed) AS still_passed
    FROM answers AS own
    LEFT JOIN (FROM answers WHERE label = 'base') AS base USING (study, arm, prompt)
    WHERE own.label = 'student'
    GROUP BY ALL
)

SELECT
    *,
    CASE
        WHEN 2 * unstopped > n THEN printf('It does not stop on %d of %d simple prompts.', unstopped, n)
        WHEN base_passed >= 4 AND 2 * still_passed < base_passed THEN printf(
            'It fails %d of the %d simple prompts that its base model passes.', base_passed - still_passed, base_passed
        )
    END AS reason
FROM counted
WHERE reason IS NOT NULL
