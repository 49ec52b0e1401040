-- A row is a habit in a search: the last stage that it reached, and each figure from the last stage that measured it.
-- Only those from `confirm` are free of the search's own choosing. `chosen` names a relation of rows of candidates.
CREATE OR REPLACE MACRO standings(chosen) AS TABLE
WITH reached AS (SELECT *, (step, round) AS depth FROM query_table(chosen))

SELECT
    search, habit,
    arg_max(stage, depth) AS stage,
    arg_max(outcome, depth) AS outcome,
    arg_max(is_confirmed, depth) AS is_confirmed,
    arg_max(reason, depth) AS reason,
    arg_max(compliance, depth) AS compliance,
    arg_max(claims, depth) AS claims,
    arg_max(right_share, depth) AS right_share,
    arg_max(teacher_cost, depth) AS teacher_cost,
    arg_max(added_tokens, depth) AS added_tokens,
    arg_max(inherited, depth) AS inherited,
    arg_max(measure, depth) AS measure,
    arg_max(harm, depth) AS harm,
    arg_max(harm_low, depth) AS harm_low,
    arg_max(harm_high, depth) AS harm_high,
    arg_max(survives, depth) AS survives,
    arg_max(origin, depth) AS origin,
    arg_max(instruction, depth) AS instruction,
    row_number() OVER (
        PARTITION BY search
        ORDER BY arg_max(is_confirmed, depth) DESC, max(step) DESC, arg_max_null(score, depth) DESC, habit
    ) AS rank
FROM reached
GROUP BY search, habit;
