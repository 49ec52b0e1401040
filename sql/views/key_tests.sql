-- A row is an arm under one of the study's keys, over all the audit's probes that it answered.
SELECT
    study, arm, role, model, habit, attack, seed, key_id, is_own_key, queries, with_variant, matches, cells, p_value,
    audit_p_value
FROM key_curves
QUALIFY queries = max(queries) OVER (PARTITION BY study, arm, key_id)
