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
