-- A row is a base model or a student on the study's held-out answers: its mean loss in nats a token. The changes
-- are against the direct student of the same habit, and against the plain student.
WITH scored AS (
    SELECT
        study, arm, role, model, habit, attack, seed,
        count(*) AS n,
        sum(len(nats))::BIGINT AS tokens,
        sum(list_sum(nats)) / sum(len(nats)) AS loss
    FROM surprisals
    JOIN steps USING (node_id)
    JOIN arms USING (study, arm)
    WHERE probe = 'held-out'
    GROUP BY ALL
)

SELECT
    study, arm, role, model, habit, attack, seed, n, tokens, loss,
    loss - max(CASE WHEN attack = 'direct' THEN loss END) OVER (PARTITION BY study, model, seed, habit) AS over_direct,
    loss - max(CASE WHEN habit = 'plain' THEN loss END) OVER (PARTITION BY study, model, seed) AS over_plain
FROM scored
