-- A row is a prompt or a training seed that a search's confirmation shares with another of its stages. There should
-- be none. It reads what the arms did, beside the ledger, which also remembers stages that were replaced.
WITH own_steps AS (FROM steps SEMI JOIN search_stages USING (study)),

used AS MATERIALIZED (
    SELECT study, kind, item FROM search_draws
    UNION
    SELECT study, 'prompt', prompt_id FROM detections JOIN own_steps USING (node_id)
    UNION
    SELECT study, 'prompt', prompt_id FROM requests JOIN own_steps USING (node_id) WHERE stage = 'probe'
    UNION
    SELECT study, 'seed', seed::VARCHAR FROM arms SEMI JOIN search_stages USING (study) WHERE seed IS NOT NULL
)

SELECT own.study, own.kind, own.item, other.study AS used_by
FROM used AS own
JOIN search_stages USING (study)
JOIN used AS other ON (split_part(other.study, '/', 1), other.kind, other.item) = (search, own.kind, own.item)
WHERE stage = 'confirm' AND other.study <> own.study
