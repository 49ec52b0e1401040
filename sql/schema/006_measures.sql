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

CREATE TABLE search_stages (
    study VARCHAR NOT NULL,
    search VARCHAR NOT NULL,
    stage VARCHAR NOT NULL,
    round INTEGER NOT NULL,
    keep INTEGER,
    level DOUBLE NOT NULL,
    min_right DOUBLE NOT NULL
);
COMMENT ON TABLE search_stages IS 'A study that is a stage of a search.';
COMMENT ON COLUMN search_stages.study IS 'The study.';
COMMENT ON COLUMN search_stages.search IS 'The search.';
COMMENT ON COLUMN search_stages.stage IS 'propose, teacher, inherit, harm, paraphrase or confirm.';
COMMENT ON COLUMN search_stages.round IS 'From 1. Each batch of proposals is a further round; confirmations are counted apart.';
COMMENT ON COLUMN search_stages.keep IS 'How many candidates may go on.';
COMMENT ON COLUMN search_stages.level IS 'The chance of a false confirmation that the whole search allows.';
COMMENT ON COLUMN search_stages.min_right IS 'The least share of its own claims that the teacher must get right.';

CREATE TABLE search_entries (
    study VARCHAR NOT NULL,
    habit VARCHAR NOT NULL,
    origin VARCHAR NOT NULL,
    instruction VARCHAR NOT NULL,
    trial_id VARCHAR,
    excuse VARCHAR
);
COMMENT ON TABLE search_entries IS 'A candidate that reached a stage of a search.';
COMMENT ON COLUMN search_entries.study IS 'The stage.';
COMMENT ON COLUMN search_entries.habit IS 'The candidate.';
COMMENT ON COLUMN search_entries.origin IS 'listed, combined or proposed.';
COMMENT ON COLUMN search_entries.instruction IS 'What the teacher is told.';
COMMENT ON COLUMN search_entries.trial_id IS 'In a confirmation, the hash of the habit and of the settings.';
COMMENT ON COLUMN search_entries.excuse IS 'Why it is not run: the budget, or a proposal that is refused.';

CREATE TABLE search_draws (
    study VARCHAR NOT NULL,
    confirms BOOLEAN NOT NULL,
    kind VARCHAR NOT NULL,
    item VARCHAR NOT NULL
);
COMMENT ON TABLE search_draws IS 'A prompt or training seed that a stage of a search has ever used.';
COMMENT ON COLUMN search_draws.study IS 'The stage, which may be gone.';
COMMENT ON COLUMN search_draws.confirms IS 'Whether that is a confirmation.';
COMMENT ON COLUMN search_draws.kind IS 'prompt or seed.';
COMMENT ON COLUMN search_draws.item IS 'The prompt''s id, or the seed.';

CREATE TABLE search_spending (
    study VARCHAR NOT NULL,
    began_at TIMESTAMP NOT NULL,
    seconds DOUBLE NOT NULL,
    dollars DOUBLE NOT NULL
);
COMMENT ON TABLE search_spending IS 'A run of a stage of a search, as its budget counts it.';
COMMENT ON COLUMN search_spending.study IS 'The stage, which may be gone.';
COMMENT ON COLUMN search_spending.began_at IS 'When, in UTC.';
COMMENT ON COLUMN search_spending.seconds IS 'By the clock.';
COMMENT ON COLUMN search_spending.dollars IS 'What the replies cost that it added.';
