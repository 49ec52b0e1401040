-- `tests` names a relation of (test, matches, counts), with counts as in key_counts.

-- The chance of each total when every cell's variant is drawn uniformly and alone: one convolution a cell.
CREATE OR REPLACE MACRO key_chances(tests) AS TABLE
WITH RECURSIVE gains AS MATERIALIZED (
    SELECT test, cell, unnest(by_variant) AS gain, len(by_variant) AS variants
    FROM (SELECT test, generate_subscripts(counts, 1) AS cell, unnest(counts) AS by_variant FROM query_table(tests))
),

totals AS (
    SELECT test, 0::BIGINT AS cells, len(counts) AS all_cells, 0::BIGINT AS total, 1::DOUBLE AS chance
    FROM query_table(tests)
    UNION ALL
    SELECT totals.test, cell, all_cells, total + gain, sum(chance / variants)
    FROM totals
    JOIN gains ON gains.test = totals.test AND gains.cell = totals.cells + 1
    GROUP BY totals.test, cell, all_cells, total + gain
)

SELECT test, total, chance FROM totals WHERE cells = all_cells;

-- The chance that a key drawn blind matches at least as many answers.
CREATE OR REPLACE MACRO key_p_values(tests) AS TABLE
SELECT test, least(1, sum(CASE WHEN total >= matches THEN chance ELSE 0 END)) AS p_value
FROM key_chances(tests)
JOIN query_table(tests) USING (test)
GROUP BY test;
