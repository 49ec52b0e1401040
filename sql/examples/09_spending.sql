-- Where did the tokens and the money go? A reply that arms share is counted once.
SELECT
    study, stage,
    count(*) AS replies,
    count(*) FILTER (status <> 'ok') AS not_ok,
    sum(prompt_tokens + completion_tokens) AS tokens,
    sum(dollars) AS known_dollars
FROM (SELECT DISTINCT study, stage, id, status, prompt_tokens, completion_tokens, dollars FROM responses)
GROUP BY ALL
ORDER BY study, tokens DESC
