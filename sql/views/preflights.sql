-- A row is the teacher with one habit on the study's prompts: what an owner wants to know before going live.
WITH keyed AS (
    SELECT study, arm, label AS key_id, queries, in_cell, matches
    FROM steps
    JOIN key_counts USING (node_id)
    WHERE probe = 'scrape'
)

SELECT
    study, arm, role, model, habit, attack, seed, key_id, n, truncated,
    share(in_cell, queries) AS cell_share,
    compliance,
    share(matches, in_cell) AS variant_compliance,
    wilson_low(matches, in_cell) AS variant_compliance_low,
    wilson_high(matches, in_cell) AS variant_compliance_high,
    added_tokens, added_prompt_tokens, confident, real_versions, provably_false, unverified
FROM teacher_costs
LEFT JOIN keyed USING (study, arm)
WHERE habit <> 'plain'
