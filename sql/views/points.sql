-- A row is a study, with the settings that sweeps vary most. Each point of a sweep is a study of its own, named
-- SWEEP/SETTING=VALUE,... Any other study is the only point of itself.
SELECT
    study,
    if(len(json_keys(settings, '$.point')) > 0, split_part(study, '/', 1), study) AS sweep,
    coalesce(settings -> '$.point', '{}') AS point,
    coalesce(list_max((settings ->> '$.scrapes.*.limit')::BIGINT[]), (settings ->> '$.prompts.limit')::BIGINT)
        AS scrape_size,
    coalesce((settings ->> '$.marked_share')::DOUBLE, 1) AS scrape_share,
    (settings ->> '$.training.epochs')::BIGINT AS epochs,
    (settings ->> '$.training.rank')::BIGINT AS lora_rank
FROM studies
