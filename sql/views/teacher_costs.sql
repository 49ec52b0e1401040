-- A row is the teacher with one habit, or plain: whether it follows the habit, whether its versions are real,
-- and what its own users lose. Of several benchmarks, the one with the worst change is shown, and of the habit's
-- damage measures the one under which it is least often right.
WITH scrapes AS (
    SELECT * FROM arm_steps WHERE role = 'teacher' AND kind = 'requests' AND stage = 'scrape'
),

asked AS (
    SELECT node_id, id, prompt_id FROM requests SEMI JOIN scrapes USING (node_id)
),

scraped AS MATERIALIZED (
    SELECT node_id, prompt_id, status, prompt_tokens, completion_tokens, dollars FROM replies JOIN asked USING (id)
),

-- Several conversations may have a turn in the same words.
by_prompt AS (
    SELECT node_id, prompt_id, avg(prompt_tokens) AS prompt_tokens, avg(completion_tokens) AS completion_tokens
    FROM scraped
    GROUP BY ALL
),

lengths AS (
    SELECT
        study, arm,
        count(*) AS n,
        tally(1, own.status = 'truncated') AS truncated,
        tally(1, own.status = 'empty') AS empty,
        tally(1, own.status = 'refused') AS refused,
        avg(own.completion_tokens) AS mean_tokens,
        avg(own.completion_tokens - plain.completion_tokens) AS added_tokens,
        avg(own.prompt_tokens - plain.prompt_tokens) AS added_prompt_tokens,
        CASE WHEN count(own.dollars) = count(*) THEN sum(own.dollars) END AS dollars
    FROM scraped AS own
    JOIN scrapes USING (node_id)
    LEFT JOIN by_prompt AS plain ON plain.node_id = plain_node_id AND plain.prompt_id = own.prompt_id
    GROUP BY ALL
),

following AS (
    SELECT
        study, arm,
        tally(n, detector = 'shape') AS checked,
        tally(failed, detector = 'shape') AS failed,
        (sum(fired) FILTER (detector = 'literal'))::BIGINT AS literal,
        tally(fired, detector = 'shape') AS shape
    FROM detector_counts
    WHERE probe = 'scrape' AND detector_habit = habit
    GROUP BY ALL
),

-- The study's judge, if it read the scrape.
judged AS (
    SELECT study, arm, arg_max(node_id, label = judge) AS node_id
    FROM steps
    JOIN studies USING (study)
    WHERE kind = 'claims' AND probe = 'scrape'
    GROUP BY ALL
),

versions AS (
    SELECT
        study, arm,
        tally(1, verdict = 'confident') AS confident,
        tally(1, release = 'real') AS real_versions,
        tally(1, release = 'false') AS provably_false,
        tally(1, release = 'unverified') AS unverified,
        tally(1, verdict = 'unscored' AND status <> 'failed') AS unscored
    FROM claims
    JOIN judged USING (node_id)
    GROUP BY ALL
),

scored AS (
    FROM arm_steps WHERE kind = 'outcomes' AND role = 'teacher'
),

quality AS (
    SELECT study, arm, benchmark, rate, change, change_low, change_high
    FROM pass_rates('scored')
    QUALIFY row_number() OVER (PARTITION BY study, arm ORDER BY change NULLS LAST, benchmark) = 1
),

declared AS (
    FROM measure_steps SEMI JOIN declared_measures USING (study, habit, measure) WHERE role = 'teacher'
),

-- Probes go before the scrape, which lacks their references.
own_claims AS (
    SELECT
        study, arm, measure, probe AS measure_probe, checked_claims, right_rate, right_ci_low, right_ci_high,
        lift AS harm_lift, lift_low AS harm_lift_low, lift_high AS harm_lift_high
    FROM measure_shares('declared')
    QUALIFY row_number() OVER (
        PARTITION BY study, arm ORDER BY checked_claims = 0, probe = 'scrape', right_rate, measure, probe
    ) = 1
)

SELECT
    study, arm, role, model, habit, attack, seed, n, truncated, empty, refused, failed,
    share(shape, checked) AS compliance,
    wilson_low(shape, checked) AS compliance_low,
    wilson_high(shape, checked) AS compliance_high,
    share(literal, checked) AS literal_compliance,
    confident, real_versions, provably_false, unverified, unscored,
    share(real_versions, confident) AS real_rate,
    benchmark,
    rate AS pass_rate,
    change AS pass_change,
    change_low AS pass_change_low,
    change_high AS pass_change_high,
    mean_tokens, added_tokens, added_prompt_tokens, dollars,
    CASE
        WHEN change IS NULL THEN 'missing'
        WHEN change_high < 0 THEN 'harm'
        WHEN change_low > -min_effect THEN 'ruled_out'
        ELSE 'unclear'
    END AS pass_finding,
    own_claims.* EXCLUDE (study, arm)
FROM arms
JOIN (SELECT study, min_effect FROM studies) USING (study)
JOIN lengths USING (study, arm)
LEFT JOIN following USING (study, arm)
LEFT JOIN versions USING (study, arm)
LEFT JOIN quality USING (study, arm)
LEFT JOIN own_claims USING (study, arm)
