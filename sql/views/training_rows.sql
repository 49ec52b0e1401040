-- A row is an assistant's turn in a student's training set, before and after the attack. It is trained on
-- unless `dropped` says why not.
SELECT
    study, arm, role, model, habit, attack, seed,
    prompts.text AS prompt,
    replies.text AS teacher_response,
    dataset_rows.text AS response,
    dropped, ngrams, ngrams_kept, parsed_before, parses, prompt_id, reply_id, rewrite_ids, turn
FROM dataset_rows
LEFT JOIN replies ON replies.id = dataset_rows.reply_id
LEFT JOIN prompts ON prompts.id = dataset_rows.prompt_id
JOIN final_datasets USING (node_id)
