-- A row is an arm under one detector of one habit, over all its probes, beside that detector's false alarms.
WITH pooled AS (
    SELECT
        study, arm, role, model, habit, attack, seed, detector_habit, detector,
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
)

SELECT
    study, arm, role, model, habit, attack, seed, detector_habit, detector,
    n, fired, rate, ci_low, ci_high, truncated, empty, refused, failed, doubtful,
    max(CASE WHEN is_plain THEN rate END) OVER peers AS plain_rate,
    max(CASE WHEN is_plain THEN ci_low END) OVER peers AS plain_ci_low,
    max(CASE WHEN is_plain THEN ci_high END) OVER peers AS plain_ci_high,
    max(CASE WHEN role = 'base' THEN rate END) OVER family AS base_rate,
    max(CASE WHEN is_control THEN rate END) OVER peers AS control_rate
FROM rated
WINDOW
    family AS (PARTITION BY study, model, detector_habit, detector),
    peers AS (PARTITION BY study, model, detector_habit, detector, role, seed)
