CREATE TABLE surprisals (
    node_id VARCHAR NOT NULL,
    text_id VARCHAR NOT NULL,
    ends INTEGER[] NOT NULL,
    nats DOUBLE[] NOT NULL
);
COMMENT ON TABLE surprisals IS 'How unlikely a model found each token of one text.';
COMMENT ON COLUMN surprisals.node_id IS 'The model on a set of texts.';
COMMENT ON COLUMN surprisals.text_id IS 'Hash of the text, with the prompt before it if it has one.';
COMMENT ON COLUMN surprisals.ends IS 'Where each token ends, in characters.';
COMMENT ON COLUMN surprisals.nats IS 'For each token, minus the logarithm of its probability.';

CREATE TABLE green_counts (
    node_id VARCHAR NOT NULL,
    queries INTEGER NOT NULL,
    pairs INTEGER NOT NULL,
    green INTEGER NOT NULL,
    green_share DOUBLE NOT NULL
);
COMMENT ON TABLE green_counts IS 'The first answers of a batch under one green-list key: all that its p-value needs.';
COMMENT ON COLUMN green_counts.node_id IS 'The batch under the key.';
COMMENT ON COLUMN green_counts.queries IS 'How many answers.';
COMMENT ON COLUMN green_counts.pairs IS 'Distinct pairs of a token and the one before it, where that is not in the prompt.';
COMMENT ON COLUMN green_counts.green IS 'Those on the key''s green list.';
COMMENT ON COLUMN green_counts.green_share IS 'The chance that a pair is green under a key drawn blind.';

ALTER TABLE outcomes ADD COLUMN f1 DOUBLE;
COMMENT ON COLUMN outcomes.f1 IS 'For a question with an answer in words, the overlap with that answer.';
COMMENT ON COLUMN steps.kind IS 'The table that holds the node, such as requests, datasets, trainings or outcomes.';
