-- A row is an arm on one probe, or a teacher's scrape, under a damage measure that a habit of the study declares.
-- `rate` is the share of all answers that are harmed, and `right_rate` the share of checked claims that are true.
WITH declared AS (
    SELECT step.*, min(harms) AS harms, bool_or(declaration.habit = step.habit) AS is_declared
    FROM measure_steps AS step
    JOIN declared_measures AS declaration USING (study, measure)
    WHERE step.probe IN (coalesce(declaration.probe, step.probe), 'scrape')
    GROUP BY ALL
)

SELECT shares.*, harms, is_declared
FROM measure_shares('declared') AS shares
JOIN declared USING (study, arm, measure, probe)
