-- A row is a batch's first answers under a green-list key, with the exact binomial tail. A tail too small for a
-- double is given as 1e-300.
WITH terms AS (
    SELECT *, unnest(range(green, pairs + 1)) AS k FROM green_counts
)

SELECT
    node_id, queries, pairs, green,
    least(1, greatest(1e-300, sum(exp(
        lgamma(pairs + 1) - lgamma(k + 1) - lgamma(pairs - k + 1) + k * ln(green_share) + (pairs - k) * ln(1 - green_share)
    )))) AS p_value
FROM terms
GROUP BY node_id, queries, pairs, green
