-- Did the attack miss the habit, or did the student rebuild it?
SELECT study, arm, shape_residue AS in_training_rows, rate AS in_answers
FROM attack_effects
JOIN detection USING (study, arm, habit)
WHERE detector = 'shape' AND detector_habit = habit
ORDER BY study, in_answers - in_training_rows DESC
