-- Which attack hides a habit best, and how often does its detector fire on the plain student?
SELECT study, model, habit, attack, seed, rate, ci_low, ci_high, plain_rate
FROM detection
WHERE role = 'student' AND detector = 'shape' AND detector_habit = habit
ORDER BY study, model, habit, rate
