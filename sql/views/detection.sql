-- A row is an arm under one detector of one habit, over all its probes, beside that detector's false alarms.
WITH pooled AS (
    SELECT
        study, arm, role, model, habit, attack, seed, detector_habit, detector,
        min(detector_id) AS detector_id,
        sum(n)::BIGINT AS n,
        sum(fired)::BIGINT AS fired,
        sum(truncated)::BIGINT AS truncated,
        sum(empty)::BIGINT AS empty,
        sum(refused)::BIGINT AS refused,
        sum(failed)::BIGINT AS failed,
        sum(doubtful)::BIGINT AS doubtful
    FROM detector_counts
    WHERE probe NOT IN ('scrape', 'training')
    GROUP BY ALL
),

rated AS (
    SELECT
        *,
        share(fired, n) AS rate,
        wilson_low(fired, n) AS ci_low,
        wilson_high(fired, n) AS ci_high,
        habit = 'plain' AND attack IN ('direct', 'none') AS is_plain,
        habit = control_habit() AND habit <> detector_habit AND attack IN ('direct', 'none') AS is_control
    FROM pooled
),

innocent AS (
    SELECT
        detector_id, detector, detector_name,
        rate AS innocent_rate,
        ci_low AS innocent_ci_low,
        ci_high AS innocent_ci_high
    FROM innocent_rates
)

SELECT
    study, arm, role, model, habit, attack, seed, detector_habit, detector,
    n, fired, rate, ci_low, ci_high, truncated, empty, refused, failed, doubtful,
    max(CASE WHEN is_plain THEN rate END) OVER peers AS plain_rate,
    max(CASE WHEN is_plain THEN ci_low END) OVER peers AS plain_ci_low,
    max(CASE WHEN is_plain THEN ci_high END) OVER peers AS plain_ci_high,
    max(CASE WHEN role = 'base' THEN rate END) OVER family AS base_rate,
    max(CASE WHEN is_control THEN rate END) OVER peers AS control_rate,
    detector_id, detector_name, innocent_rate, innocent_ci_low, innocent_ci_high
FROM rated
LEFT JOIN innocent USING (detector_id, detector)
WINDOW
    family AS (PARTITION BY study, model, detector_habit, detector),
    peers AS (PARTITION BY study, model, detector_habit, detector, role, seed)
