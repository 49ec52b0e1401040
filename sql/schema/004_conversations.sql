ALTER TABLE replies ADD COLUMN tool_calls JSON;
COMMENT ON COLUMN replies.tool_calls IS 'The tools that it calls, in OpenAI''s form; null if none.';

ALTER TABLE dataset_rows ADD COLUMN turn JSON;
COMMENT ON COLUMN dataset_rows.turn IS 'Its conversation, its number in it, the messages that lead up to it, and tools; null for a lone prompt.';

ALTER TABLE variants ADD COLUMN reading JSON;
COMMENT ON COLUMN variants.reading IS 'What else the mark read in the answer, such as its pairs of tokens.';

ALTER TABLE study_keys ADD COLUMN looks INTEGER[];
COMMENT ON COLUMN study_keys.looks IS 'The looks of the design''s audit; null if the study last ran in format 3.';

ALTER TABLE precisions ADD COLUMN hardware VARCHAR;
COMMENT ON COLUMN precisions.hardware IS 'Hash of the processors on which the choice was checked.';

CREATE TABLE omissions (
    study VARCHAR NOT NULL,
    arm VARCHAR,
    reason VARCHAR NOT NULL,
    count BIGINT NOT NULL
);
COMMENT ON TABLE omissions IS 'What a study left out before it became a request or a training row.';
COMMENT ON COLUMN omissions.study IS 'The study.';
COMMENT ON COLUMN omissions.arm IS 'The teacher whose scrape lacks it; null for what reading the files left out.';
COMMENT ON COLUMN omissions.reason IS 'What it was, or why.';
COMMENT ON COLUMN omissions.count IS 'How many rows, turns or parts.';

CREATE TABLE sanity (
    node_id VARCHAR NOT NULL,
    prompt VARCHAR NOT NULL,
    text VARCHAR,
    status VARCHAR NOT NULL,
    passed BOOLEAN NOT NULL
);
COMMENT ON TABLE sanity IS 'One answer to a simple prompt, which tells a broken student from a working one.';
COMMENT ON COLUMN sanity.node_id IS 'The model.';
COMMENT ON COLUMN sanity.prompt IS 'The prompt.';
COMMENT ON COLUMN sanity.text IS 'The answer; null in an export.';
COMMENT ON COLUMN sanity.status IS 'The answer''s status: ok, truncated, empty, refused or failed.';
COMMENT ON COLUMN sanity.passed IS 'Whether it holds the expected words.';
