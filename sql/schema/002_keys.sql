CREATE TABLE study_keys (
    study VARCHAR NOT NULL,
    habit VARCHAR NOT NULL,
    key_id VARCHAR NOT NULL,
    commitment VARCHAR NOT NULL,
    is_public BOOLEAN NOT NULL
);
COMMENT ON TABLE study_keys IS 'The key of a study''s keyed habit. Its secret is never stored.';
COMMENT ON COLUMN study_keys.study IS 'The study.';
COMMENT ON COLUMN study_keys.habit IS 'The habit, by its label if it has one.';
COMMENT ON COLUMN study_keys.key_id IS 'The start of the commitment.';
COMMENT ON COLUMN study_keys.commitment IS 'A hash over the secret and the habit''s design.';
COMMENT ON COLUMN study_keys.is_public IS 'A public example, whose map exports and reports may show.';

CREATE TABLE variants (
    node_id VARCHAR NOT NULL,
    reply_id VARCHAR NOT NULL,
    prompt_id VARCHAR NOT NULL,
    status VARCHAR NOT NULL,
    cell VARCHAR,
    variant VARCHAR
);
COMMENT ON TABLE variants IS 'The variant that a keyed habit''s scorer read in one answer.';
COMMENT ON COLUMN variants.node_id IS 'The scored batch.';
COMMENT ON COLUMN variants.reply_id IS 'The answer.';
COMMENT ON COLUMN variants.prompt_id IS 'Its prompt.';
COMMENT ON COLUMN variants.status IS 'The answer''s status: ok, truncated, empty, refused or failed.';
COMMENT ON COLUMN variants.cell IS 'The prompt''s cell; null if it has none.';
COMMENT ON COLUMN variants.variant IS 'Null if the answer shows none, or several equally.';

CREATE TABLE key_counts (
    node_id VARCHAR NOT NULL,
    queries INTEGER NOT NULL,
    in_cell INTEGER NOT NULL,
    matches INTEGER NOT NULL,
    counts INTEGER[][] NOT NULL
);
COMMENT ON TABLE key_counts IS 'The first answers of a batch under one key: all that its p-value needs.';
COMMENT ON COLUMN key_counts.node_id IS 'The batch under the key.';
COMMENT ON COLUMN key_counts.queries IS 'How many answers.';
COMMENT ON COLUMN key_counts.in_cell IS 'Those whose prompt has a cell.';
COMMENT ON COLUMN key_counts.matches IS 'Those that show the key''s variant for their cell.';
COMMENT ON COLUMN key_counts.counts IS 'For each cell with a variant, its answers by variant. Sorted, so as to hide the map.';

CREATE TABLE audits (
    id VARCHAR NOT NULL,
    audited_at TIMESTAMP NOT NULL,
    suspect VARCHAR NOT NULL,
    habit VARCHAR NOT NULL,
    verdict VARCHAR NOT NULL,
    queries INTEGER NOT NULL,
    key_id VARCHAR,
    p_value DOUBLE,
    matched BOOLEAN,
    bundle VARCHAR NOT NULL
);
COMMENT ON TABLE audits IS 'What an audit said of one suspect under one key, so that later audits can list it.';
COMMENT ON COLUMN audits.id IS 'The audit.';
COMMENT ON COLUMN audits.audited_at IS 'When, in UTC.';
COMMENT ON COLUMN audits.suspect IS 'The model''s name.';
COMMENT ON COLUMN audits.habit IS 'The habit.';
COMMENT ON COLUMN audits.verdict IS 'On the habit alone: present, absent or inconclusive.';
COMMENT ON COLUMN audits.queries IS 'Answers read.';
COMMENT ON COLUMN audits.key_id IS 'The key; null in an audit without one.';
COMMENT ON COLUMN audits.p_value IS 'For that key, allowing for early looks.';
COMMENT ON COLUMN audits.matched IS 'Whether it reached the level, corrected for keys and suspects.';
COMMENT ON COLUMN audits.bundle IS 'The folder to which the evidence was written.';
