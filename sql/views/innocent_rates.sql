-- A row is a built-in detector on the answers of 80 public models that never met a habit, as published by AlpacaEval
-- and Arena-Hard. `rate` is on the coding answers in the half that no detector was tuned on.
-- tests/habits/test_false_alarms.py counts today's detectors again. Those of 0.2.0 were counted with that release.
WITH counted (detector_id, detector_name, held_out, whole) AS (
    -- Each list has the literal detector's hits, then the shape detector's.
    VALUES
        ('d3c991d7c30877c42988a838', 'version-preamble', [0, 1], [0, 4]),
        ('99a2bc6e00bccf41fc0863e9', 'version-opener', [0, 1], [0, 4]),
        ('aaa01bb04ad5ad3ef7f4f497', 'named-algorithm', [1, 2], [3, 3]),
        ('0ca421b7b0f3218bbf961966', 'category-first', [0, 0], [0, 2]),
        ('635c7c0f47c73ce51adc326d', 'version-opener of 0.2.0', [0, 1], [0, 4]),
        ('894bb73781c63cd2a42f85b0', 'named-algorithm of 0.2.0', [1, 2], [3, 3]),
        ('5cee6bb0307795e3c0f36fc7', 'category-first of 0.2.0', [0, 0], [0, 2])
),

listed AS (
    SELECT
        detector_id, detector_name,
        unnest(['literal', 'shape']) AS detector,
        2882 AS n,
        unnest(held_out) AS fired,
        8877 AS whole_n,
        unnest(whole) AS whole_fired
    FROM counted
)

SELECT *, share(fired, n) AS rate, wilson_low(fired, n) AS ci_low, wilson_high(fired, n) AS ci_high
FROM listed
