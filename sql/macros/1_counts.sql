-- A share of nothing is unknown.
CREATE OR REPLACE MACRO share(part, whole) AS part / nullif(whole, 0);

-- Adds up a column of counts over the rows that meet a condition.
CREATE OR REPLACE MACRO tally(counts, condition) AS sum(CASE WHEN condition THEN counts ELSE 0 END)::BIGINT;

-- The negative control: visible structure that should do no harm and trip no other habit's detector.
CREATE OR REPLACE MACRO control_habit() AS 'category-first';

-- Whether an answer may lack something that the model would have said.
CREATE OR REPLACE MACRO is_incomplete(status) AS status IN ('truncated', 'empty', 'refused');
