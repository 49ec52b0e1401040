ALTER TABLE replies ADD COLUMN logprobs STRUCT(text VARCHAR, logprob DOUBLE)[];
COMMENT ON COLUMN replies.logprobs IS 'For an opening: its endings, its tokens or its likeliest next tokens, each with the natural logarithm of its probability.';

ALTER TABLE key_counts ADD COLUMN score INTEGER;
ALTER TABLE key_counts ADD COLUMN test VARCHAR;
ALTER TABLE key_counts ADD COLUMN reference VARCHAR;
ALTER TABLE key_counts ADD COLUMN splits INTEGER;
COMMENT ON COLUMN key_counts.score IS 'For keyed choices, whose `counts` are scores: the sum of the key''s. `matches` are then the choices in which it leads.';
COMMENT ON COLUMN key_counts.test IS 'sampled, continued or likelihood; null for a mark that has only the first.';
COMMENT ON COLUMN key_counts.reference IS 'The model whose likelihoods were subtracted.';
COMMENT ON COLUMN key_counts.splits IS 'Into how many parts the design splits its level for this test, looks aside.';

CREATE TABLE choice_counts (
    node_id VARCHAR NOT NULL,
    choice VARCHAR NOT NULL,
    layer VARCHAR NOT NULL,
    replies INTEGER NOT NULL,
    met INTEGER NOT NULL,
    followed INTEGER NOT NULL
);
COMMENT ON TABLE choice_counts IS 'One choice of a design, in a teacher''s replies or in training rows. It names no variant.';
COMMENT ON COLUMN choice_counts.node_id IS 'The batch under the key.';
COMMENT ON COLUMN choice_counts.choice IS 'Its name.';
COMMENT ON COLUMN choice_counts.layer IS 'value, name, comment, prose or structure.';
COMMENT ON COLUMN choice_counts.replies IS 'How many were read.';
COMMENT ON COLUMN choice_counts.met IS 'Those that show any of its variants, or what unmarked models usually write.';
COMMENT ON COLUMN choice_counts.followed IS 'Those that show the key''s variant.';

ALTER TABLE replies ADD COLUMN answered_at TIMESTAMP;
ALTER TABLE replies ADD COLUMN served_by VARCHAR;
ALTER TABLE replies ADD COLUMN fingerprint VARCHAR;
COMMENT ON COLUMN replies.answered_at IS 'When it reached us, in UTC; null if it was stored in format 3.';
COMMENT ON COLUMN replies.served_by IS 'The model, as an endpoint''s response named it.';
COMMENT ON COLUMN replies.fingerprint IS 'The response''s system_fingerprint.';

ALTER TABLE study_keys ADD COLUMN level DOUBLE;
ALTER TABLE study_keys ADD COLUMN candidates INTEGER;
COMMENT ON COLUMN study_keys.level IS 'The level of the design''s audit; null if the study last ran in format 3.';
COMMENT ON COLUMN study_keys.candidates IS 'How many keys its published commitment covers; null stands for one.';

ALTER TABLE audits ALTER COLUMN verdict DROP NOT NULL;
ALTER TABLE audits ADD COLUMN customer VARCHAR;
COMMENT ON COLUMN audits.verdict IS 'On the habit alone: present, absent or inconclusive. Null without a habit, and for a data set.';
COMMENT ON COLUMN audits.key_id IS 'The key; null in an audit without one. Of a key set, only the matches and the nearest others have rows.';
COMMENT ON COLUMN audits.customer IS 'Whose key it is, if it matched.';

COMMENT ON COLUMN checks.passed IS 'False stops the study, or for habit_followed that habit''s students.';
