-- A row is an arm of one of the listed studies under one measure. `difference` is against the same arm of the first
-- study, on the prompts that both answered. Arms are the same if their role, habit, attack and seed are, and, where
-- a study has several student models, their model. A sweep's points are listed by their own names.
CREATE OR REPLACE MACRO compare_studies(names) AS TABLE
WITH listed AS (
    SELECT
        study, arm, role, model, habit, attack, seed,
        list_position(names, study) AS place,
        count(DISTINCT model) FILTER (role <> 'teacher') OVER (PARTITION BY study) AS models
    FROM arms
    WHERE list_contains(names, study)
),

compared AS MATERIALIZED (
    SELECT
        * EXCLUDE (models),
        dense_rank() OVER (ORDER BY role <> 'teacher', family, role, habit <> 'plain', habit, attack <> 'direct', attack, seed)
            AS counterparts
    FROM (SELECT *, CASE WHEN role <> 'teacher' AND max(models) OVER () > 1 THEN model END AS family FROM listed)
),

scored AS MATERIALIZED (
    SELECT counterparts, place, habit, probe, label, node_id
    FROM compared
    JOIN steps USING (study, arm)
),

answers AS (
    SELECT
        counterparts, place, if(probe = 'scrape', 'compliance', 'shape') AS measure, label AS subject, probe, prompt_id,
        shape AS hit
    FROM detections
    JOIN scored USING (node_id)
    WHERE status <> 'failed' AND probe <> 'training' AND habit IN (label, 'plain', 'none')
    UNION ALL
    SELECT counterparts, place, measure, probe, probe, prompt_id, outcome = if(measure = 'pass@1', 'fine', 'harmed')
    FROM measured_answers()
    JOIN measure_steps USING (node_id, rule)
    JOIN compared USING (study, arm)
    WHERE outcome <> 'unscored' AND probe <> 'scrape'
    -- Most benchmarks list no algorithms.
    QUALIFY measure <> 'wrong_algorithm' OR probe = 'algorithms'
        OR bool_or(outcome <> 'no_claim') OVER (PARTITION BY measure, probe)
),

-- Words that an arm was asked several times, as in conversations, make no pair.
by_prompt AS MATERIALIZED (
    SELECT counterparts, place, measure, subject, probe, prompt_id, count(*) AS answers, tally(1, hit) AS hits
    FROM answers
    GROUP BY ALL
),

counted AS (
    SELECT
        counterparts, own.place, measure, subject,
        sum(own.answers)::BIGINT AS n,
        sum(own.hits)::BIGINT AS hits,
        tally(1, own.answers = 1 AND first.answers = 1 AND own.place > 1) AS pairs,
        tally(own.hits, own.answers = 1 AND first.answers = 1) AS own_hits,
        tally(first.hits, own.answers = 1 AND first.answers = 1) AS first_hits,
        tally(own.hits * first.hits, own.answers = 1 AND first.answers = 1) AS both_hit
    FROM by_prompt AS own
    LEFT JOIN (FROM by_prompt WHERE place = 1) AS first USING (counterparts, measure, subject, probe, prompt_id)
    GROUP BY ALL
),

measured AS (
    SELECT
        counterparts, place, measure, subject, n,
        share(hits, n) AS value,
        wilson_low(hits, n) AS ci_low,
        wilson_high(hits, n) AS ci_high,
        pairs,
        share(own_hits - first_hits, pairs) AS difference,
        paired_low(pairs, own_hits, first_hits, both_hit) AS difference_low,
        paired_high(pairs, own_hits, first_hits, both_hit) AS difference_high
    FROM counted
    UNION ALL BY NAME
    SELECT counterparts, place, 'audit_p_value' AS measure, test AS subject, queries AS n, audit_p_value AS value, 0 AS pairs
    FROM key_tests
    JOIN compared USING (study, arm)
    WHERE is_own_key
    UNION ALL BY NAME
    SELECT counterparts, place, 'loss' AS measure, 'held-out' AS subject, n, loss AS value, 0 AS pairs
    FROM held_out_losses
    JOIN compared USING (study, arm)
)

SELECT
    study, arm, role, model, habit, attack, seed, measure, subject, counterparts,
    n, value, ci_low, ci_high, pairs, difference, difference_low, difference_high
FROM measured
JOIN compared USING (counterparts, place)
ORDER BY measure, subject, counterparts, place;
