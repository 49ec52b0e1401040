-- A row is a step with its arm, and the node of the same step in the plain arm that this arm is compared with:
-- for a student the plain student of its model and seed, for a teacher the plain teacher.
SELECT
    arms.study, arms.arm, arms.role, arms.model, arms.habit, arms.attack, arms.seed,
    steps.position, steps.stage, steps.kind, steps.probe, steps.label, steps.node_id, steps.opening_only,
    CASE WHEN arms.habit <> 'plain' THEN
        min(CASE WHEN arms.habit = 'plain' AND arms.attack IN ('direct', 'none') THEN steps.node_id END) OVER (
            PARTITION BY arms.study, arms.role, arms.model, arms.seed, steps.stage, steps.kind, steps.probe, steps.label
        )
    END AS plain_node_id
FROM steps
JOIN arms USING (study, arm)
