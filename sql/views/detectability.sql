-- A row is a habit on a student model and seed: the shape detector on the student of paraphrased replies, against
-- the plain student. `finding` is detected, ruled_out, unclear, doubtful, weak_attack or missing.
WITH shapes AS MATERIALIZED (
    SELECT study, arm, detector_habit, n, fired, failed, doubtful, rate, ci_low, ci_high
    FROM detection
    WHERE detector = 'shape'
),

-- The intervals that result if every truncated, empty or failed answer counts against the finding.
bounded AS (
    SELECT
        *,
        wilson_low(fired, n + failed) AS least_low,
        wilson_high(fired + doubtful, n + failed) AS most_high
    FROM shapes
)

SELECT
    compared.study,
    paraphrase_arm AS arm,
    'student' AS role,
    compared.model, compared.habit,
    'paraphrase' AS attack,
    compared.seed, own.n, own.rate, own.ci_low, own.ci_high, own.doubtful,
    plain.rate AS plain_rate,
    plain.ci_low AS plain_ci_low,
    plain.ci_high AS plain_ci_high,
    plain.doubtful AS plain_doubtful,
    wording_kept, min_effect,
    CASE
        WHEN own.n IS NULL OR plain.n IS NULL OR counts_as_attack IS NULL THEN 'missing'
        WHEN NOT counts_as_attack THEN 'weak_attack'
        WHEN own.least_low > plain.most_high THEN 'detected'
        WHEN own.n = 0 OR plain.n = 0 OR own.ci_low > plain.ci_high THEN 'doubtful'
        WHEN own.most_high - plain.least_low < min_effect THEN 'ruled_out'
        WHEN own.ci_high - plain.ci_low < min_effect THEN 'doubtful'
        ELSE 'unclear'
    END AS finding
FROM comparisons AS compared
LEFT JOIN bounded AS own
    ON own.study = compared.study AND own.arm = paraphrase_arm AND own.detector_habit = compared.habit
LEFT JOIN bounded AS plain
    ON plain.study = compared.study AND plain.arm = plain_arm AND plain.detector_habit = compared.habit
LEFT JOIN training_sets ON training_sets.study = compared.study AND training_sets.arm = paraphrase_arm
