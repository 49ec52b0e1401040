-- A row is one reply in one arm. A request that failed is a row too; one that is still waiting is not.
SELECT
    arms.study, arms.arm, arms.role, arms.model, arms.habit, arms.attack, arms.seed,
    requests.id,
    steps.stage,
    steps.probe,
    prompts.text AS prompt,
    replies.text AS response,
    CASE
        WHEN replies.status IS NULL THEN 'failed'
        WHEN replies.status = 'truncated' AND steps.opening_only AND replies.text <> '' THEN 'ok'
        ELSE replies.status
    END AS status,
    replies.reasoning,
    CASE WHEN replies.status IS NULL THEN failures.error END AS error,
    replies.prompt_tokens,
    replies.completion_tokens,
    replies.dollars,
    replies.seconds,
    requests.prompt_id,
    replies.tool_calls
FROM requests
LEFT JOIN replies ON replies.id = requests.id
LEFT JOIN failures ON failures.id = requests.id
LEFT JOIN prompts ON prompts.id = requests.prompt_id
JOIN steps ON steps.node_id = requests.node_id AND steps.kind = 'requests'
JOIN arms ON arms.study = steps.study AND arms.arm = steps.arm
WHERE replies.status IS NOT NULL OR failures.error IS NOT NULL
