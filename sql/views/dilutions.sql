-- A row is a student whose data was diluted, with the marked and the unmarked rows after the last dilution.
SELECT
    study, arm, role, model, habit, attack, seed,
    (found ->> 'marked')::BIGINT AS marked,
    (found ->> 'unmarked')::BIGINT AS unmarked,
    share(marked, marked + unmarked) AS marked_share
FROM steps
JOIN arms USING (study, arm)
JOIN (SELECT id AS node_id FROM specs WHERE (spec ->> '$.attack.name') = 'dilute') USING (node_id)
JOIN datasets USING (node_id)
QUALIFY position = max(position) OVER (PARTITION BY study, arm)
