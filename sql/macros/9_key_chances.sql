-- `tests` names a relation of (test, matches, counts), with counts as in key_counts.

-- The chance of each total when every cell's variant is drawn uniformly and alone: one convolution a cell. Keys that
-- are tested on the same answers have the same counts, and share the work.
CREATE OR REPLACE MACRO key_chances(tests) AS TABLE
WITH RECURSIVE distinct_counts AS MATERIALIZED (
    SELECT counts, min(test) AS first, list(test) AS sharing FROM query_table(tests) GROUP BY counts
),

gains AS MATERIALIZED (
    SELECT first, cell, gain, count(*) / variants AS weight
    FROM (
        SELECT first, cell, unnest(by_variant) AS gain, len(by_variant) AS variants
        FROM (SELECT first, generate_subscripts(counts, 1) AS cell, unnest(counts) AS by_variant FROM distinct_counts)
    )
    GROUP BY first, cell, gain, variants
),

totals AS (
    SELECT first, 0::BIGINT AS cells, len(counts) AS all_cells, 0::BIGINT AS total, 1::DOUBLE AS chance
    FROM distinct_counts
    UNION ALL
    SELECT totals.first, cell, all_cells, total + gain, sum(chance * weight)
    FROM totals
    JOIN gains ON gains.first = totals.first AND gains.cell = totals.cells + 1
    GROUP BY totals.first, cell, all_cells, total + gain
)

SELECT unnest(sharing) AS test, total, chance FROM totals JOIN distinct_counts USING (first) WHERE cells = all_cells;

-- The chance that a key drawn blind matches at least as many answers.
CREATE OR REPLACE MACRO key_p_values(tests) AS TABLE
SELECT test, least(1, sum(CASE WHEN total >= matches THEN chance ELSE 0 END)) AS p_value
FROM key_chances(tests)
JOIN query_table(tests) USING (test)
GROUP BY test;

-- The binomial tail of each row of (test, pairs, green, green_share). One too small for a double is 1e-300.
CREATE OR REPLACE MACRO green_p_values(tests) AS TABLE
SELECT
    test,
    least(1, greatest(1e-300, sum(exp(
        lgamma(pairs + 1) - lgamma(k + 1) - lgamma(pairs - k + 1) + k * ln(green_share) + (pairs - k) * ln(1 - green_share)
    )))) AS p_value
FROM (SELECT *, unnest(range(green, pairs + 1)) AS k FROM query_table(tests))
GROUP BY test;

-- What an audit reports after `queries` answers. The level is split into `splits` parts for the design's tests, and
-- each over all of its looks, taken or not, so any rule for choosing and stopping is valid. Answers that end at no look
-- are one uncommitted look.
CREATE OR REPLACE MACRO audit_p_value(p_value, least_so_far, queries, looks, splits := 1) AS CASE
    WHEN list_contains(looks, queries) THEN least(1, splits * len(looks) * least_so_far)
    WHEN looks IS NOT NULL THEN least(1, splits * p_value)
END;

-- What a key drawn blind gets on average: its matching answers, or with scores the choices in which its variant leads.
CREATE OR REPLACE MACRO chance_matches(counts) AS coalesce(list_sum([list_avg(cell) FOR cell IN counts]), 0);
CREATE OR REPLACE MACRO chance_leads(counts) AS
    coalesce(list_sum([len([score FOR score IN cell IF score = list_max(cell)]) / len(cell) FOR cell IN counts]), 0);
