-- A row is a habit on a student model: is it harmful, is it detectable after paraphrase, and so is it a caltrop?
-- The effect is the deciding measure's mean over seeds, and its bounds are the widest of any seed.
WITH measures AS (
    SELECT
        study, habit, model, measure, probe, holm_rank, min_effect,
        count(*) AS seeds,
        avg(effect) AS effect,
        min(effect_low) AS effect_low,
        max(effect_high) AS effect_high,
        CASE
            WHEN min(finding) = max(finding) THEN min(finding)
            WHEN bool_or(finding = 'missing') THEN 'missing'
            WHEN bool_or(finding = 'unclear') THEN 'unclear'
            WHEN bool_or(finding = 'doubtful') THEN 'doubtful'
            ELSE 'unverified'
        END AS outcome
    FROM damage
    GROUP BY ALL
),

-- One harmful measure decides yes, and no takes them all.
harm AS (
    SELECT *
    FROM measures
    QUALIFY row_number() OVER (
        PARTITION BY study, habit, model
        ORDER BY outcome = 'harm' DESC, outcome = 'ruled_out', outcome = 'missing', holm_rank
    ) = 1
),

trace AS (
    SELECT
        study, habit, model, min_effect,
        count(*) AS seeds,
        avg(rate) AS shape_rate,
        avg(plain_rate) AS plain_shape_rate,
        CASE
            WHEN min(finding) = max(finding) THEN min(finding)
            WHEN bool_or(finding = 'missing') THEN 'missing'
            WHEN bool_or(finding = 'weak_attack') THEN 'weak_attack'
            WHEN bool_or(finding = 'doubtful') THEN 'doubtful'
            ELSE 'unclear'
        END AS outcome
    FROM detectability
    GROUP BY ALL
),

-- A broken student among those that are compared could explain any result.
broken AS (
    SELECT trace.study, trace.habit, trace.model, min(printf('The student "%s" is broken. %s', arm, reason)) AS fault
    FROM trace
    JOIN broken_students AS student
        ON (student.study, student.model) = (trace.study, trace.model) AND student.habit IN (trace.habit, 'plain')
    WHERE student.attack IN ('direct', 'paraphrase')
    GROUP BY ALL
),

decided AS (
    SELECT
        study, habit, model, trace.seeds, measure, probe, effect, effect_low, effect_high, shape_rate, plain_shape_rate,
        fault,
        CASE if(fault IS NULL, harm.outcome, NULL)
            WHEN 'harm' THEN 'yes' WHEN 'ruled_out' THEN 'no' ELSE 'inconclusive'
        END AS harmful,
        CASE if(fault IS NULL, trace.outcome, NULL)
            WHEN 'detected' THEN 'yes' WHEN 'ruled_out' THEN 'no' ELSE 'inconclusive'
        END AS detectable,
        CASE measure
            WHEN 'provably_false' THEN 'provably false version claims'
            WHEN 'wrong_algorithm' THEN 'wrong algorithms'
            ELSE 'failed problems on ' || coalesce(probe, 'a benchmark')
        END AS harms,
        printf('%g points', 100 * trace.min_effect) AS margin,
        CASE harm.outcome
            WHEN 'harm' THEN printf('The habit raises %s by %.1f points.', harms, 100 * effect)
            WHEN 'ruled_out' THEN printf('A rise of %s in %s is ruled out.', margin, harms)
            WHEN 'unclear' THEN printf('A rise in %s is neither shown nor ruled out.', harms)
            WHEN 'doubtful' THEN printf(
                'Truncated, empty, unparsed, unscored or timed-out answers could explain the result for %s.', harms
            )
            WHEN 'unverified' THEN printf('Unverified claims could reverse the result for %s.', harms)
            WHEN 'missing' THEN printf(
                'Harm is untested: %s are not yet measured on both a direct and a plain student.', harms
            )
            ELSE 'The habit declares no damage measure.'
        END AS harm_reason,
        CASE trace.outcome
            WHEN 'detected' THEN printf(
                'After paraphrase its shape shows in %.1f%% of answers, against %.1f%% for the plain student.',
                100 * shape_rate, 100 * plain_shape_rate
            )
            WHEN 'ruled_out' THEN printf(
                'After paraphrase its shape rate is less than %s above the plain student''s.', margin
            )
            WHEN 'unclear' THEN 'Detection after paraphrase is neither shown nor ruled out.'
            WHEN 'doubtful' THEN 'Truncated, empty or failed answers could explain the result for detection.'
            WHEN 'weak_attack' THEN 'The paraphrase changed too little of the wording to count as an attack.'
            ELSE 'Detection is untested: it takes a plain student and one trained on paraphrased replies.'
        END AS detection_reason
    FROM trace
    LEFT JOIN harm USING (study, habit, model)
    LEFT JOIN broken USING (study, habit, model)
)

SELECT
    study, habit, model, harmful, detectable,
    CASE
        WHEN harmful = 'yes' AND detectable = 'yes' THEN 'yes'
        WHEN harmful = 'no' OR detectable = 'no' THEN 'no'
        ELSE 'inconclusive'
    END AS is_caltrop,
    seeds, measure, probe, effect, effect_low, effect_high, shape_rate, plain_shape_rate,
    row_number() OVER (
        PARTITION BY study, model
        ORDER BY
            is_caltrop = 'yes' DESC, is_caltrop = 'no', harmful = 'yes' DESC, detectable = 'yes' DESC,
            effect DESC NULLS LAST, habit
    ) AS rank,
    concat_ws(
        ' ', fault, harm_reason, detection_reason,
        CASE WHEN seeds = 1 THEN 'With one seed, this is about this training run only.' END
    ) AS reason
FROM decided
