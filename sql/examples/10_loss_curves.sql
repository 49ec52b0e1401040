-- Did each student learn?
SELECT study, arm, max(step) AS steps, arg_min(loss, step) AS first_loss, arg_max(loss, step) AS last_loss
FROM losses
JOIN arm_steps USING (node_id)
WHERE stage = 'distill'
GROUP BY study, arm, position
ORDER BY study, arm, position
