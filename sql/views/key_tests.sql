-- A row is one test of an arm under one of the study's keys, over all that it answered. Of the references that a
-- likelihood was set against, it has the best, which `audit_p_value` allows for.
SELECT
    study, arm, role, model, habit, attack, seed, key_id, is_own_key, queries, with_variant, matches, cells, p_value,
    audit_p_value, test, reference
FROM key_curves
QUALIFY row_number() OVER (PARTITION BY study, arm, key_id, test ORDER BY queries DESC, p_value, reference) = 1
