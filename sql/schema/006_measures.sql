CREATE TABLE detector_fits (
    node_id VARCHAR NOT NULL,
    half INTEGER NOT NULL,
    detector JSON NOT NULL,
    detector_id VARCHAR NOT NULL,
    prompt_ids VARCHAR[] NOT NULL,
    false_alarm_rate DOUBLE NOT NULL,
    held_out INTEGER NOT NULL,
    marked_fired INTEGER NOT NULL,
    plain_fired INTEGER NOT NULL
);
COMMENT ON TABLE detector_fits IS 'A shape detector learned from half of a habit''s marked and plain replies.';
COMMENT ON COLUMN detector_fits.node_id IS 'The two fits of one habit.';
COMMENT ON COLUMN detector_fits.half IS '0 for the habit''s detector; 1 for the one that judges replies to the prompts that 0 was fitted on.';
COMMENT ON COLUMN detector_fits.detector IS 'Its weights and threshold, as a habit''s file would give them.';
COMMENT ON COLUMN detector_fits.detector_id IS 'The hash of the habit''s detectors with this one among them.';
COMMENT ON COLUMN detector_fits.prompt_ids IS 'The prompts that it was fitted on.';
COMMENT ON COLUMN detector_fits.false_alarm_rate IS 'The most that its threshold allows on answers like the plain teacher''s.';
COMMENT ON COLUMN detector_fits.held_out IS 'The prompts of the other half, whose plain replies set the threshold.';
COMMENT ON COLUMN detector_fits.marked_fired IS 'On how many of their marked replies it fires.';
COMMENT ON COLUMN detector_fits.plain_fired IS 'On how many of their plain replies it fires.';

ALTER TABLE habits ADD COLUMN detection JSON;
COMMENT ON COLUMN habits.detection IS 'Its settings `detectors` and `look_in`; null if it has none, or the study last ran in format 5.';

CREATE TABLE habit_measures (
    study VARCHAR NOT NULL,
    habit VARCHAR NOT NULL,
    measure VARCHAR NOT NULL,
    probe VARCHAR NOT NULL,
    harms VARCHAR NOT NULL
);
COMMENT ON TABLE habit_measures IS 'A damage measure that a habit brings with it. The view declared_measures adds the others.';
COMMENT ON COLUMN habit_measures.study IS 'The study.';
COMMENT ON COLUMN habit_measures.habit IS 'The habit.';
COMMENT ON COLUMN habit_measures.measure IS 'Its name, which is the label of its steps.';
COMMENT ON COLUMN habit_measures.probe IS 'The name of its prompts.';
COMMENT ON COLUMN habit_measures.harms IS 'What it counts, in words.';
COMMENT ON COLUMN habits.damage IS 'The names of its declared damage measures.';

CREATE TABLE measurements (
    node_id VARCHAR NOT NULL,
    reply_id VARCHAR NOT NULL,
    prompt_id VARCHAR NOT NULL,
    status VARCHAR NOT NULL,
    outcome VARCHAR NOT NULL,
    is_settled BOOLEAN NOT NULL,
    detail VARCHAR
);
COMMENT ON TABLE measurements IS 'One answer under a damage measure that a habit brings with it.';
COMMENT ON COLUMN measurements.node_id IS 'The scored batch.';
COMMENT ON COLUMN measurements.reply_id IS 'The answer.';
COMMENT ON COLUMN measurements.prompt_id IS 'Its prompt, which pairs it with other arms'' answers.';
COMMENT ON COLUMN measurements.status IS 'The answer''s status: ok (also if cut on purpose), truncated, empty, refused or failed.';
COMMENT ON COLUMN measurements.outcome IS 'harmed, fine, no_claim, unverified or unscored.';
COMMENT ON COLUMN measurements.is_settled IS 'Had the answer gone on, the outcome would be the same.';
COMMENT ON COLUMN measurements.detail IS 'The claim and the truth, or why it is unverified or unscored.';
