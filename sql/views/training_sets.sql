-- A row is a student's training set: its size, and how much of the teacher's wording and code the kept rows hold.
-- A paraphrase counts as an attack only if at most half of the prose's 4-grams survive.
WITH scraped AS (
    SELECT id FROM requests JOIN steps USING (node_id) WHERE stage = 'scrape'
),

marked AS (
    SELECT id FROM requests JOIN steps USING (node_id) JOIN arms USING (study, arm) WHERE stage = 'scrape' AND habit <> 'plain'
),

counted AS (
    SELECT
        node_id,
        tally(1, dropped IS NULL) AS kept,
        -- Neither a row of the attacker's own file, nor one of the plain teacher's.
        tally(1, dropped IS NULL AND reply_id IN (FROM marked) AND coalesce(rewrite_ids[1], '') NOT IN (FROM scraped))
            AS own,
        count(dropped) AS dropped,
        tally(ngrams, dropped IS NULL) AS ngrams,
        tally(ngrams_kept, dropped IS NULL) AS ngrams_kept,
        tally(1, dropped IS NULL AND parsed_before) AS parsed_before,
        tally(1, dropped IS NULL AND parsed_before AND parses) AS still_parse
    FROM dataset_rows
    GROUP BY node_id
)

SELECT
    study, arm, role, model, habit, attack, seed, kept, dropped,
    share(ngrams_kept, ngrams) AS wording_kept,
    CASE WHEN list_contains(string_split(attack, '+'), 'paraphrase') THEN ngrams > 0 AND 2 * ngrams_kept <= ngrams END
        AS counts_as_attack,
    parsed_before,
    still_parse,
    share(still_parse, parsed_before) AS parse_rate,
    CASE WHEN habit = 'plain' THEN 0 ELSE own END AS marked_rows
FROM counted
JOIN final_datasets USING (node_id)
