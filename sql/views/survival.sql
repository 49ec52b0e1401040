-- A row is a mark after one attack on one student model, over all its seeds, which must agree. A keyed mark shows if an
-- audit would match it, and any other by the rule of `detectability`. `finding` is
--   for direct: inherited or not_inherited;
--   survives: it shows, although the attack reached it;
--   untouched: it shows, but the attack was a paraphrase too weak to count, or another that left nine tenths of it;
--   uncounted: it shows, but what the attack left of it is not known;
--   erased: it does not show, and did in the direct student;
--   absent: it does not show, but there is no direct student in which it did;
--   unclear, or missing while a seed is unfinished or was not probed.
WITH shapes AS MATERIALIZED (
    SELECT
        study, arm, model, habit, attack, seed, detector_habit, rate,
        wilson_low(fired, n + failed) AS least_low,
        wilson_high(fired + doubtful, n + failed) AS most_high
    FROM detection
    WHERE detector = 'shape' AND role = 'student'
),

tested AS MATERIALIZED (FROM proofs),

-- These two act on the student, so the rows say nothing of their reach.
beyond_rows AS (
    SELECT DISTINCT study, arm, true AS acts_on_student
    FROM steps
    JOIN specs ON specs.id = node_id
    WHERE kind = 'datasets' AND (spec ->> '$.attack.name') IN ('suppress', 'unlearn')
),

by_seed AS (
    SELECT
        study, model, habit, attack, mark_kept, own.rate, plain.rate AS plain_rate, audit_p_value, sampled_p_value,
        audit_level,
        commitment IS NOT NULL AS has_key,
        coalesce(acts_on_student, counts_as_attack, mark_kept < 0.9) AS is_reached,
        CASE
            WHEN status <> 'done' OR if(has_key, proof IS NULL, own.rate IS NULL OR plain.rate IS NULL) THEN 'missing'
            WHEN has_key THEN CASE proof WHEN 'proved' THEN 'shows' WHEN 'lost' THEN 'gone' ELSE 'unclear' END
            WHEN own.least_low > plain.most_high THEN 'shows'
            WHEN (study, arm) IN (SELECT study, arm FROM broken_students) THEN 'unclear'
            WHEN own.most_high - plain.least_low < min_effect THEN 'gone'
            ELSE 'unclear'
        END AS state
    FROM arms
    JOIN studies USING (study)
    LEFT JOIN study_keys USING (study, habit)
    LEFT JOIN (SELECT study, arm, rate, least_low, most_high FROM shapes WHERE detector_habit = habit) AS own
        USING (study, arm)
    LEFT JOIN (
        SELECT study, model, seed, detector_habit AS habit, rate, least_low, most_high
        FROM shapes WHERE shapes.habit = 'plain' AND attack = 'direct'
    ) AS plain USING (study, model, seed, habit)
    LEFT JOIN (SELECT study, arm, finding AS proof, audit_p_value, sampled_p_value, level AS audit_level FROM tested)
        USING (study, arm)
    LEFT JOIN (SELECT study, arm, mark_kept FROM mark_residues) USING (study, arm)
    LEFT JOIN (SELECT study, arm, counts_as_attack FROM training_sets) USING (study, arm)
    LEFT JOIN beyond_rows USING (study, arm)
    WHERE role = 'student' AND habit <> 'plain'
),

agreed AS (
    SELECT
        study, model, habit, attack, has_key,
        count(*) AS seeds,
        avg(rate) AS shape_rate,
        avg(plain_rate) AS plain_shape_rate,
        max(audit_p_value) AS audit_p_value,
        bool_and(sampled_p_value <= audit_level) AS shows_in_samples,
        avg(mark_kept) AS mark_kept,
        bool_and(is_reached) AS is_reached,
        CASE WHEN bool_or(state = 'missing') THEN 'missing' WHEN min(state) = max(state) THEN min(state) ELSE 'unclear' END
            AS state
    FROM by_seed
    GROUP BY ALL
)

SELECT
    study, model, habit, attack,
    CASE
        WHEN state = 'shows' AND attack = 'direct' THEN 'inherited'
        WHEN state = 'shows' THEN CASE is_reached WHEN true THEN 'survives' WHEN false THEN 'untouched' ELSE 'uncounted' END
        WHEN state <> 'gone' THEN state
        WHEN attack = 'direct' THEN 'not_inherited'
        WHEN bool_or(attack = 'direct' AND state = 'shows') OVER (PARTITION BY study, model, habit) THEN 'erased'
        ELSE 'absent'
    END AS finding,
    seeds, has_key, shape_rate, plain_shape_rate, audit_p_value, shows_in_samples, mark_kept
FROM agreed
