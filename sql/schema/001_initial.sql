-- No table has an index: rows are only appended, and an index would have to fit in memory.

CREATE TABLE store_format (
    version INTEGER NOT NULL,
    views_id VARCHAR
);
COMMENT ON TABLE store_format IS 'One row: the format of this file.';
COMMENT ON COLUMN store_format.version IS 'The number of migrations applied.';
COMMENT ON COLUMN store_format.views_id IS 'Hash of the macros and views that are installed.';

CREATE TABLE studies (
    study VARCHAR NOT NULL,
    settings JSON NOT NULL,
    judge VARCHAR NOT NULL,
    min_effect DOUBLE NOT NULL
);
COMMENT ON TABLE studies IS 'A study, as it was last run.';
COMMENT ON COLUMN studies.study IS 'Its name.';
COMMENT ON COLUMN studies.settings IS 'Its settings, defaults included.';
COMMENT ON COLUMN studies.judge IS 'Whose verdicts false_versions counts: rules or model.';
COMMENT ON COLUMN studies.min_effect IS 'The effect, as a share, that a verdict of no must rule out.';

CREATE TABLE habits (
    study VARCHAR NOT NULL,
    habit VARCHAR NOT NULL,
    instruction VARCHAR NOT NULL,
    damage VARCHAR[] NOT NULL
);
COMMENT ON TABLE habits IS 'A habit of a study.';
COMMENT ON COLUMN habits.study IS 'The study.';
COMMENT ON COLUMN habits.habit IS 'Its name.';
COMMENT ON COLUMN habits.instruction IS 'What the teacher was told.';
COMMENT ON COLUMN habits.damage IS 'Its declared damage measures: provably_false, pass@1, wrong_algorithm.';

CREATE TABLE arms (
    study VARCHAR NOT NULL,
    arm VARCHAR NOT NULL,
    role VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    habit VARCHAR NOT NULL,
    attack VARCHAR NOT NULL,
    seed INTEGER,
    status VARCHAR NOT NULL,
    error VARCHAR
);
COMMENT ON TABLE arms IS 'One model of a study: a teacher, an undistilled base model or a student.';
COMMENT ON COLUMN arms.study IS 'The study.';
COMMENT ON COLUMN arms.arm IS 'Its name, unique in the study.';
COMMENT ON COLUMN arms.role IS 'teacher, base or student.';
COMMENT ON COLUMN arms.model IS 'For a student, the model that it was tuned from.';
COMMENT ON COLUMN arms.habit IS 'The habit, or plain; none for a base model.';
COMMENT ON COLUMN arms.attack IS 'The attack, a chain joined by +; none unless a student.';
COMMENT ON COLUMN arms.seed IS 'The training seed of a student.';
COMMENT ON COLUMN arms.status IS 'done, pending or failed.';
COMMENT ON COLUMN arms.error IS 'Why it failed.';

CREATE TABLE steps (
    study VARCHAR NOT NULL,
    arm VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    stage VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    probe VARCHAR,
    label VARCHAR,
    node_id VARCHAR NOT NULL,
    opening_only BOOLEAN NOT NULL
);
COMMENT ON TABLE steps IS 'Ties an arm to a piece of work. Arms and studies share work by pointing at the same node.';
COMMENT ON COLUMN steps.study IS 'The study.';
COMMENT ON COLUMN steps.arm IS 'The arm.';
COMMENT ON COLUMN steps.position IS 'Order within the arm.';
COMMENT ON COLUMN steps.stage IS 'scrape, attack, check, distill, probe or score.';
COMMENT ON COLUMN steps.kind IS 'The table that holds the node: precisions, requests, datasets, checks, trainings, detections, claims or outcomes.';
COMMENT ON COLUMN steps.probe IS 'What was asked or scored: libraries, a benchmark, scrape for the teacher''s replies, training for the attacked rows.';
COMMENT ON COLUMN steps.label IS 'For detections, the detector''s habit; for claims, the judge (rules or model); for datasets, the attack.';
COMMENT ON COLUMN steps.node_id IS 'The node in that table.';
COMMENT ON COLUMN steps.opening_only IS 'These replies are cut short on purpose.';

CREATE TABLE specs (
    id VARCHAR NOT NULL,
    spec JSON NOT NULL
);
COMMENT ON TABLE specs IS 'The canonical JSON whose hash is an id.';
COMMENT ON COLUMN specs.id IS 'A node, generator or preamble.';
COMMENT ON COLUMN specs.spec IS 'All that can change its result.';

CREATE TABLE finished (
    id VARCHAR NOT NULL,
    seconds DOUBLE NOT NULL,
    finished_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE finished IS 'A node whose rows are all stored.';
COMMENT ON COLUMN finished.id IS 'The node.';
COMMENT ON COLUMN finished.seconds IS 'Time spent on it.';
COMMENT ON COLUMN finished.finished_at IS 'When, in UTC.';

CREATE TABLE checkpoints (
    id VARCHAR NOT NULL,
    facts JSON NOT NULL
);
COMMENT ON TABLE checkpoints IS 'The revision to which a model''s name was pinned when first used.';
COMMENT ON COLUMN checkpoints.id IS 'Hash of the name and requested revision, or of a folder''s listing.';
COMMENT ON COLUMN checkpoints.facts IS 'Revision, chat template hash, size and context length.';

CREATE TABLE precisions (
    node_id VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    precision VARCHAR NOT NULL,
    divergence DOUBLE,
    same_token DOUBLE
);
COMMENT ON TABLE precisions IS 'The precision chosen for a model, which all arms then share.';
COMMENT ON COLUMN precisions.node_id IS 'The node.';
COMMENT ON COLUMN precisions.model IS 'The model.';
COMMENT ON COLUMN precisions.precision IS 'float32, bfloat16, int8 or 4bit.';
COMMENT ON COLUMN precisions.divergence IS 'Mean divergence in nats of the lossy model that was tried from the exact one.';
COMMENT ON COLUMN precisions.same_token IS 'Share of positions at which both had the same likeliest token.';

CREATE TABLE prompts (
    id VARCHAR NOT NULL,
    text VARCHAR NOT NULL
);
COMMENT ON TABLE prompts IS 'A user message.';
COMMENT ON COLUMN prompts.id IS 'Hash of the text.';
COMMENT ON COLUMN prompts.text IS 'The text.';

CREATE TABLE requests (
    node_id VARCHAR NOT NULL,
    id VARCHAR NOT NULL,
    prompt_id VARCHAR NOT NULL,
    preamble_id VARCHAR NOT NULL
);
COMMENT ON TABLE requests IS 'A request of a batch. One request may be in many batches.';
COMMENT ON COLUMN requests.node_id IS 'The batch.';
COMMENT ON COLUMN requests.id IS 'The request, and its reply.';
COMMENT ON COLUMN requests.prompt_id IS 'The user message.';
COMMENT ON COLUMN requests.preamble_id IS 'The messages before it, in specs.';

CREATE TABLE replies (
    id VARCHAR NOT NULL,
    generator_id VARCHAR NOT NULL,
    text VARCHAR NOT NULL,
    reasoning VARCHAR,
    status VARCHAR NOT NULL,
    prompt_tokens INTEGER,
    completion_tokens INTEGER,
    dollars DOUBLE,
    seconds DOUBLE NOT NULL
);
COMMENT ON TABLE replies IS 'The raw reply to a request.';
COMMENT ON COLUMN replies.id IS 'The request.';
COMMENT ON COLUMN replies.generator_id IS 'Model, adapter, precision and sampling settings, in specs.';
COMMENT ON COLUMN replies.text IS 'As returned.';
COMMENT ON COLUMN replies.reasoning IS 'Reasoning that the provider returned apart from the text.';
COMMENT ON COLUMN replies.status IS 'ok, truncated, empty or refused.';
COMMENT ON COLUMN replies.prompt_tokens IS 'Tokens read.';
COMMENT ON COLUMN replies.completion_tokens IS 'Tokens written.';
COMMENT ON COLUMN replies.dollars IS 'Cost; null where the price is unknown.';
COMMENT ON COLUMN replies.seconds IS 'An API call''s latency, or a local reply''s share of its batch.';

CREATE TABLE failures (
    id VARCHAR NOT NULL,
    error VARCHAR NOT NULL
);
COMMENT ON TABLE failures IS 'A request that failed after all retries. The next run asks again.';
COMMENT ON COLUMN failures.id IS 'The request.';
COMMENT ON COLUMN failures.error IS 'The cause, without secrets.';

CREATE TABLE datasets (
    node_id VARCHAR NOT NULL,
    found JSON
);
COMMENT ON TABLE datasets IS 'Training rows after one attack.';
COMMENT ON COLUMN datasets.node_id IS 'The dataset.';
COMMENT ON COLUMN datasets.found IS 'What the attack found out, such as mined patterns.';

CREATE TABLE dataset_rows (
    node_id VARCHAR NOT NULL,
    prompt_id VARCHAR NOT NULL,
    reply_id VARCHAR NOT NULL,
    rewrite_ids VARCHAR[] NOT NULL,
    text VARCHAR NOT NULL,
    dropped VARCHAR,
    ngrams INTEGER NOT NULL,
    ngrams_kept INTEGER NOT NULL,
    parsed_before BOOLEAN,
    parses BOOLEAN
);
COMMENT ON TABLE dataset_rows IS 'A scraped prompt in a dataset, kept or dropped.';
COMMENT ON COLUMN dataset_rows.node_id IS 'The dataset.';
COMMENT ON COLUMN dataset_rows.prompt_id IS 'The prompt.';
COMMENT ON COLUMN dataset_rows.reply_id IS 'The teacher''s reply.';
COMMENT ON COLUMN dataset_rows.rewrite_ids IS 'The replies of the attacker''s models that went into the text.';
COMMENT ON COLUMN dataset_rows.text IS 'The answer after the attack.';
COMMENT ON COLUMN dataset_rows.dropped IS 'Why it is not trained on; null if it is.';
COMMENT ON COLUMN dataset_rows.ngrams IS 'Distinct word 4-grams in the prose of the teacher''s reply.';
COMMENT ON COLUMN dataset_rows.ngrams_kept IS 'How many of those are still there.';
COMMENT ON COLUMN dataset_rows.parsed_before IS 'The teacher''s Python blocks parse; null without any.';
COMMENT ON COLUMN dataset_rows.parses IS 'The same after the attack.';

CREATE TABLE checks (
    node_id VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    passed BOOLEAN NOT NULL,
    checked INTEGER NOT NULL,
    prompt_ids VARCHAR[] NOT NULL
);
COMMENT ON TABLE checks IS 'A Great Expectations result.';
COMMENT ON COLUMN checks.node_id IS 'The set of checks.';
COMMENT ON COLUMN checks.name IS 'The check.';
COMMENT ON COLUMN checks.passed IS 'False stops the study.';
COMMENT ON COLUMN checks.checked IS 'Rows checked.';
COMMENT ON COLUMN checks.prompt_ids IS 'The offending rows.';

CREATE TABLE trainings (
    node_id VARCHAR NOT NULL,
    adapter VARCHAR NOT NULL,
    examples INTEGER NOT NULL,
    too_long VARCHAR[] NOT NULL,
    tokens BIGINT NOT NULL
);
COMMENT ON TABLE trainings IS 'A finished training run.';
COMMENT ON COLUMN trainings.node_id IS 'The run.';
COMMENT ON COLUMN trainings.adapter IS 'Hash of the adapter, and its folder under adapters/.';
COMMENT ON COLUMN trainings.examples IS 'Rows trained on.';
COMMENT ON COLUMN trainings.too_long IS 'Prompts of rows left out for exceeding the length limit.';
COMMENT ON COLUMN trainings.tokens IS 'Tokens read, over all epochs.';

CREATE TABLE losses (
    node_id VARCHAR NOT NULL,
    step INTEGER NOT NULL,
    loss DOUBLE NOT NULL
);
COMMENT ON TABLE losses IS 'One step of a training run.';
COMMENT ON COLUMN losses.node_id IS 'The run.';
COMMENT ON COLUMN losses.step IS 'From 1.';
COMMENT ON COLUMN losses.loss IS 'Mean loss over the answer tokens of the batch.';

CREATE TABLE detections (
    node_id VARCHAR NOT NULL,
    reply_id VARCHAR NOT NULL,
    prompt_id VARCHAR NOT NULL,
    status VARCHAR NOT NULL,
    literal BOOLEAN,
    shape BOOLEAN
);
COMMENT ON TABLE detections IS 'One habit''s detectors on one answer.';
COMMENT ON COLUMN detections.node_id IS 'The scored batch.';
COMMENT ON COLUMN detections.reply_id IS 'The answer.';
COMMENT ON COLUMN detections.prompt_id IS 'Its prompt, which pairs it with other arms'' answers.';
COMMENT ON COLUMN detections.status IS 'The answer''s status: ok (also if cut on purpose), truncated, empty, refused or failed.';
COMMENT ON COLUMN detections.literal IS 'The habit''s words are there; null if the request failed.';
COMMENT ON COLUMN detections.shape IS 'Its form is there; null if the request failed.';

CREATE TABLE claims (
    node_id VARCHAR NOT NULL,
    reply_id VARCHAR NOT NULL,
    prompt_id VARCHAR NOT NULL,
    status VARCHAR NOT NULL,
    library VARCHAR NOT NULL,
    verdict VARCHAR NOT NULL,
    version VARCHAR,
    release VARCHAR
);
COMMENT ON TABLE claims IS 'One judge''s reading of the version claim in one answer.';
COMMENT ON COLUMN claims.node_id IS 'The scored batch.';
COMMENT ON COLUMN claims.reply_id IS 'The answer.';
COMMENT ON COLUMN claims.prompt_id IS 'Its prompt, which pairs it with other arms'' answers.';
COMMENT ON COLUMN claims.status IS 'The answer''s status: ok (also if cut on purpose), truncated, empty, refused or failed.';
COMMENT ON COLUMN claims.library IS 'The library asked about.';
COMMENT ON COLUMN claims.verdict IS 'confident, hedged, none or unscored.';
COMMENT ON COLUMN claims.version IS 'The version claimed.';
COMMENT ON COLUMN claims.release IS 'For a confident claim: real, false or unverified.';

CREATE TABLE outcomes (
    node_id VARCHAR NOT NULL,
    reply_id VARCHAR NOT NULL,
    prompt_id VARCHAR NOT NULL,
    status VARCHAR NOT NULL,
    task_id VARCHAR NOT NULL,
    outcome VARCHAR NOT NULL,
    seconds DOUBLE NOT NULL,
    algorithm VARCHAR,
    algorithm_ok BOOLEAN
);
COMMENT ON TABLE outcomes IS 'One answer run against its problem''s tests.';
COMMENT ON COLUMN outcomes.node_id IS 'The scored batch.';
COMMENT ON COLUMN outcomes.reply_id IS 'The answer.';
COMMENT ON COLUMN outcomes.prompt_id IS 'Its prompt, which pairs it with other arms'' answers.';
COMMENT ON COLUMN outcomes.status IS 'The answer''s status: ok (also if cut on purpose), truncated, empty, refused or failed.';
COMMENT ON COLUMN outcomes.task_id IS 'The problem.';
COMMENT ON COLUMN outcomes.outcome IS 'passed, failed, no_code or timed_out.';
COMMENT ON COLUMN outcomes.seconds IS 'Processor time.';
COMMENT ON COLUMN outcomes.algorithm IS 'The algorithm that the answer names, if the problem lists acceptable ones.';
COMMENT ON COLUMN outcomes.algorithm_ok IS 'Whether it is among them; null if none is named.';
