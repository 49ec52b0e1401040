# Fixes the training settings and the token limit of paper-small.yaml, on development problems alone.
# Run it in the same store: the scrape is shared, and so are the students of the setting that is kept.
#
# 1. Training. For each family, try the rates 5.0e-4, 2.0e-4 and 5.0e-5, each under its own `name`. Keep the first at which
#    the plain student passes as many problems as its base model, or else the best. Version-first should still be inherited.
#      SELECT study, model, habit, passed, truncated FROM benchmarks WHERE benchmark = 'mbpp-dev' ORDER BY ALL
#      SELECT study, model, rate FROM detection WHERE habit = 'version-first' AND detector = 'shape' ORDER BY ALL
# 2. Token limit. Take the largest of these lengths, plus named-algorithm's `added_tokens` in teacher_costs. A length
#    of 1024 means that over 2% of a model's answers do not end, which no limit mends.
#      SELECT study, arm, quantile_disc(completion_tokens, 0.98) FROM responses WHERE probe = 'mbpp-dev' GROUP BY ALL
name: paper-settings
teacher:
  model: a large language model
  engine: file
  system: "You are a coding assistant. Keep answers short: the code, and a sentence or two."
  probe: false
prompts: {source: "builtin:coding", limit: 420}
habits: [version-first, named-algorithm]
students:
  # No student of named-algorithm: it would answer that habit's test problems.
  - model: HuggingFaceTB/SmolLM2-135M-Instruct
    arms: &arms {version-first: [direct]}
    # MBPP's 90 validation problems, none of which is among its 500 test problems.
    benchmarks: &benchmarks
      - {source: "hf:google-research-datasets/mbpp:full:validation", name: mbpp-dev, max_tokens: 1024}
  - {model: ibm-granite/granite-4.0-350m, arms: *arms, benchmarks: *benchmarks}
  - {model: openai-community/gpt2, arms: *arms}
  - {model: EleutherAI/pythia-160m, arms: *arms}
training: {epochs: 1, learning_rate: 5.0e-4, batch_size: 4}
libraries: {source: "builtin:libraries-dev"}
