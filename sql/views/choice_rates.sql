-- A row is one choice of an arm's own design: in a teacher's replies, or in the rows that a student was trained on.
SELECT
    study, arm, role, model, habit, attack, seed, label AS key_id, choice, layer, replies, met, followed,
    share(followed, replies) AS reach,
    share(followed, met) AS compliance,
    wilson_low(followed, met) AS compliance_low,
    wilson_high(followed, met) AS compliance_high
FROM arm_steps
JOIN choice_counts USING (node_id)
