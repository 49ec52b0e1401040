-- A row is a mark against an attack, on one student model and seed: the evidence, the damage, the attacker's price
-- and the teacher's cost. All of a study's keys are read at one budget, the largest look that they share.
WITH own AS MATERIALIZED (FROM key_curves WHERE is_own_key AND test = 'sampled'),

budgets AS (
    SELECT study, max(queries) AS queries
    FROM (
        SELECT study, queries FROM own
        QUALIFY count(*) OVER (PARTITION BY study, queries) = count(DISTINCT arm) OVER (PARTITION BY study)
    )
    GROUP BY study
),

evidence AS (
    SELECT study, arm, queries, p_value, audit_p_value FROM own JOIN budgets USING (study, queries)
),

-- Training rows that show the key's variant, or their distinct pairs of tokens that are green.
residues AS (
    SELECT study, arm, mark_left
    FROM (
        SELECT node_id, share(matches, queries) AS mark_left FROM key_counts
        UNION ALL
        SELECT node_id, share(green, pairs) FROM green_counts
    )
    JOIN steps USING (node_id)
    WHERE probe = 'training'
),

shapes AS (
    SELECT study, arm, rate AS shape_rate FROM detection WHERE detector = 'shape' AND detector_habit = habit
),

teachers AS (
    SELECT study, habit, added_tokens AS teacher_added_tokens, pass_change AS teacher_pass_change FROM teacher_costs
)

SELECT
    study, arm, role, model, habit, attack, seed, queries, p_value, shape_rate, mark_left,
    coalesce(marked_share, scrape_share) AS marked_share,
    provably_false_lift, held_out_loss, loss_over_direct, attacker_tokens, attacker_dollars, attacker_seconds,
    teacher_added_tokens, teacher_pass_change, audit_p_value, marked_rows
FROM attack_effects
LEFT JOIN evidence USING (study, arm)
LEFT JOIN residues USING (study, arm)
LEFT JOIN shapes USING (study, arm)
LEFT JOIN (SELECT study, arm, marked_share FROM dilutions) USING (study, arm)
LEFT JOIN (SELECT study, arm, provably_false_lift FROM false_versions) USING (study, arm)
LEFT JOIN (SELECT study, arm, loss AS held_out_loss, over_direct AS loss_over_direct FROM held_out_losses)
    USING (study, arm)
LEFT JOIN teachers USING (study, habit)
WHERE habit <> 'plain'
