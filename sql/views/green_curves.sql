-- A row is a batch's first answers under a green-list key, with the exact binomial tail.
WITH looks AS MATERIALIZED (SELECT *, row_number() OVER () AS test FROM green_counts)

SELECT node_id, queries, pairs, green, p_value FROM looks JOIN green_p_values('looks') USING (test)
