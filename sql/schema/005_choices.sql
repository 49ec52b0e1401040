ALTER TABLE replies ADD COLUMN logprobs STRUCT(text VARCHAR, logprob DOUBLE)[];
COMMENT ON COLUMN replies.logprobs IS 'For an opening: its endings, its tokens or its likeliest next tokens, each with the natural logarithm of its probability.';
