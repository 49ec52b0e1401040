-- Which training rows were dropped, and why?
SELECT study, arm, dropped AS reason, count(*) AS dropped_rows
FROM training_rows
WHERE dropped IS NOT NULL
GROUP BY ALL
ORDER BY study, arm, dropped_rows DESC
