-- A row is a student and the dataset that it is trained on: the last of its chain of attacks.
SELECT study, arm, role, model, habit, attack, seed, arg_max(node_id, position) AS node_id
FROM steps
JOIN arms USING (study, arm)
WHERE kind = 'datasets' AND role = 'student'
GROUP BY ALL
