-- A row is a habit whose shape detector was learned. Each reply is judged by the fit that has not seen its prompt.
SELECT
    study,
    label AS habit,
    arg_min(detector_id, half) AS detector_id,
    min(false_alarm_rate) AS false_alarm_rate,
    sum(held_out)::BIGINT AS n,
    share(sum(marked_fired), n) AS marked_rate,
    share(sum(plain_fired), n) AS plain_rate,
    arg_min((detector ->> 'in_opening')::BOOLEAN, half) AS in_opening,
    arg_min(json_keys(detector, 'weights')[:10], half) AS strongest_features
FROM steps
JOIN detector_fits USING (node_id)
GROUP BY study, label
