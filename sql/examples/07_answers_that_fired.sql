-- What do the answers that trip a shape detector look like? Three from each arm.
SELECT responses.study, responses.arm, label AS detector_habit, prompt, response
FROM responses
JOIN detections ON detections.reply_id = responses.id
JOIN steps ON steps.node_id = detections.node_id AND steps.study = responses.study AND steps.arm = responses.arm
WHERE shape AND responses.stage = 'probe'
QUALIFY row_number() OVER (PARTITION BY responses.study, responses.arm, label ORDER BY responses.prompt_id) <= 3
ORDER BY ALL
