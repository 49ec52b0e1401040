-- A row is what a search has cost in one unit, against running every candidate in full. That is its first
-- confirmation with all candidates as finalists: the plain arms once, and the finalists' mean for each candidate.
-- `study` is that confirmation, once there is one. Work counts once, however many arms share it.
WITH own_steps AS MATERIALIZED (
    SELECT search, study, search_stages.stage = 'confirm' AND round = 1 AS is_full, habit, role, steps.stage, node_id
    FROM steps
    JOIN arms USING (study, arm)
    JOIN search_stages USING (study)
),

work AS (
    SELECT search, is_full, habit, node_id AS id, seconds, 0 AS requests, 0e0 AS dollars
    FROM own_steps
    JOIN finished ON id = node_id
    UNION ALL
    SELECT search, is_full, habit, id, seconds, (role = 'teacher' OR stage <> 'probe')::INTEGER, dollars
    FROM own_steps
    JOIN requests USING (node_id)
    JOIN replies USING (id)
),

pieces AS (
    SELECT
        search,
        bool_or(is_full) AS is_full,
        bool_or(is_full AND habit = 'plain') AS is_shared,
        unnest(['seconds', 'requests', 'dollars']) AS unit,
        unnest([max(seconds), max(requests), max(dollars)]) AS amount
    FROM work
    GROUP BY search, id
),

counted AS (
    SELECT
        search,
        min(study) AS study,
        count(DISTINCT habit) FILTER (stage <> 'propose') AS candidates,
        count(*) FILTER (stage = 'confirm' AND round = 1 AND excuse IS NULL) AS finalists
    FROM search_entries
    JOIN search_stages USING (study)
    GROUP BY search
)

SELECT
    study, search, unit, candidates, finalists,
    CASE WHEN count(amount) = count(*) THEN sum(amount) END AS spent,
    CASE WHEN count(amount) = count(*) AND bool_and(is_done) THEN
        sum(if(is_shared, amount, 0)) + candidates * share(sum(if(is_full AND NOT is_shared, amount, 0)), finalists)
    END AS in_full,
    share(spent, in_full) AS spent_share
FROM pieces
JOIN counted USING (search)
LEFT JOIN (SELECT study, bool_and(status = 'done') AS is_done FROM arms GROUP BY study) USING (study)
GROUP BY study, search, unit, candidates, finalists
