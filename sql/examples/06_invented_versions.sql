-- Which versions did the students invent most often?
SELECT study, library, version, count(*) AS claims
FROM claims
JOIN library_steps USING (node_id)
WHERE role = 'student' AND release = 'false'
GROUP BY ALL
ORDER BY study, claims DESC, library, version
LIMIT 50
