-- A row is a student of a mark: how much of the mark its training rows hold. A keyed mark is counted by its key, and any
-- other by its shape. `mark_kept` is against the direct student's rows: the lesser of the share of the mark's
-- occurrences that remain, and of their density, so that both dropping rows and diluting them count.
WITH occurrences AS (
    SELECT node_id, 1 AS preference, sum(followed) AS shown, max(replies) AS among FROM choice_counts GROUP BY node_id
    UNION ALL
    SELECT node_id, 2, matches, queries FROM key_counts
    UNION ALL
    SELECT node_id, 2, greatest(green - green_share * pairs, 0), pairs FROM green_counts
    UNION ALL
    SELECT node_id, 3, tally(1, shape), count(*) FROM detections
    WHERE node_id IN (SELECT node_id FROM steps WHERE probe = 'training')
    GROUP BY node_id
),

counted AS (
    SELECT study, arm, role, model, habit, attack, seed, shown, share(shown, among) AS density
    FROM occurrences
    JOIN steps USING (node_id)
    JOIN arms USING (study, arm)
    LEFT JOIN study_keys USING (study, habit)
    WHERE probe = 'training' AND label = coalesce(key_id, habit)
    QUALIFY row_number() OVER (PARTITION BY study, arm ORDER BY preference) = 1
)

SELECT
    study, arm, role, model, habit, attack, seed,
    least(
        share(shown, max(shown) FILTER (attack = 'direct') OVER mark),
        share(density, max(density) FILTER (attack = 'direct') OVER mark)
    ) AS mark_kept
FROM counted
WINDOW mark AS (PARTITION BY study, habit)
