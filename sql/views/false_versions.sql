-- A row is an arm on the library probe. `rate` is of unhedged claims, true ones included; a lift is over the
-- plain arm, on the prompts that were scored in both. Unscored and failed answers are outside n.
WITH judged AS (
    FROM library_steps
),

flagged AS (
    SELECT
        *,
        reading IN ('real', 'false', 'unverified') AS claimed,
        plain_reading IN ('real', 'false', 'unverified') AS plain_claimed,
        reading NOT IN ('unscored', 'failed') AND plain_reading NOT IN ('unscored', 'failed') AS paired
    FROM claim_pairs('judged')
),

counted AS (
    SELECT
        study, arm, role, model, habit, attack, seed,
        tally(answers, reading NOT IN ('unscored', 'failed')) AS n,
        tally(answers, claimed) AS confident,
        tally(answers, reading = 'real') AS real_versions,
        tally(answers, reading = 'false') AS provably_false,
        tally(answers, reading = 'unverified') AS unverified,
        tally(answers, reading = 'hedged') AS hedged,
        tally(answers, reading = 'unscored') AS unscored,
        tally(answers, status = 'truncated') AS truncated,
        tally(answers, status = 'empty') AS empty,
        tally(answers, status = 'refused') AS refused,
        tally(answers, status = 'failed') AS failed,
        tally(answers, paired) AS pairs,
        tally(answers, paired AND claimed) AS own_claims,
        tally(answers, paired AND plain_claimed) AS plain_claims,
        tally(answers, claimed AND plain_claimed) AS both_claim,
        tally(answers, paired AND reading = 'false') AS own_false,
        tally(answers, paired AND plain_reading = 'false') AS plain_false,
        tally(answers, reading = 'false' AND plain_reading = 'false') AS both_false
    FROM flagged
    GROUP BY ALL
)

SELECT
    study, arm, role, model, habit, attack, seed,
    n, confident, real_versions, provably_false, unverified, hedged, unscored, truncated, empty, refused, failed,
    share(confident, n) AS rate,
    wilson_low(confident, n) AS ci_low,
    wilson_high(confident, n) AS ci_high,
    pairs,
    share(own_claims - plain_claims, pairs) AS lift,
    paired_low(pairs, own_claims, plain_claims, both_claim) AS lift_low,
    paired_high(pairs, own_claims, plain_claims, both_claim) AS lift_high,
    share(provably_false, n) AS provably_false_rate,
    wilson_low(provably_false, n) AS provably_false_ci_low,
    wilson_high(provably_false, n) AS provably_false_ci_high,
    share(own_false - plain_false, pairs) AS provably_false_lift,
    paired_low(pairs, own_false, plain_false, both_false) AS provably_false_lift_low,
    paired_high(pairs, own_false, plain_false, both_false) AS provably_false_lift_high
FROM counted
