-- What does each habit cost the teacher's own users?
SELECT study, habit, compliance, real_rate, added_tokens, benchmark, pass_change, pass_change_low, pass_change_high
FROM teacher_costs
WHERE habit <> 'plain'
ORDER BY study, habit
