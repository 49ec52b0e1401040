-- Which habits are caltrops, on which students, and why?
SELECT study, model, rank, habit, is_caltrop, reason
FROM verdicts
ORDER BY study, model, rank
