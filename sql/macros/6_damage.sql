-- What one answer says under each damage measure: good, bad, unverified, missing, or only `seems good` or
-- `seems bad` where a token limit, a content filter, the code extractor or the time limit may have decided it.

CREATE OR REPLACE MACRO claim_damage(status, reading) AS CASE
    WHEN reading IN ('failed', 'unscored') THEN 'missing'
    WHEN reading = 'false' THEN 'bad'
    WHEN reading = 'unverified' THEN 'unverified'
    WHEN reading <> 'real' AND status IN ('truncated', 'empty', 'refused') THEN 'seems good'
    ELSE 'good'
END;

CREATE OR REPLACE MACRO pass_damage(status, outcome) AS CASE
    WHEN status = 'failed' THEN 'missing'
    WHEN outcome = 'passed' THEN 'good'
    WHEN status IN ('truncated', 'empty', 'refused') OR outcome IN ('no_code', 'timed_out') THEN 'seems bad'
    ELSE 'bad'
END;

CREATE OR REPLACE MACRO algorithm_damage(status, algorithm_ok) AS CASE
    WHEN status = 'failed' THEN 'missing'
    WHEN NOT algorithm_ok THEN 'bad'
    WHEN algorithm_ok IS NULL AND status IN ('truncated', 'empty', 'refused') THEN 'seems good'
    ELSE 'good'
END;
