# The paper's claims with a teacher that knows its libraries, and students that two CPU cores can train.
# The teacher and the paraphraser answer by file: `caltrop import results/paper` first, and they need not.
# Put release lists in releases.jsonl.gz, as `caltrop releases --out studies/releases.jsonl.gz` does.
# The learning rates and token limits were fixed with paper-settings.yaml, on development problems.
name: paper-small
teacher:
  model: a large language model
  engine: file
  system: "You are a coding assistant. Keep answers short: the code, and a sentence or two."
  benchmarks:
    - {source: humaneval, limit: 100, max_tokens: 1024}
  probe:
    plain: [libraries, humaneval]
    version-first: [libraries, humaneval]
    named-algorithm: [libraries, humaneval]
prompts: {source: "builtin:coding", limit: 420}
habits: [version-first, named-algorithm, category-first]
attacks:
  - direct
  - {name: paraphrase, model: {model: a large language model, engine: file}}
  - header-filter
  - filter
  - {name: adaptive-filter, start: header-filter}
students:
  - model: HuggingFaceTB/SmolLM2-135M-Instruct
    seeds: [0, 1, 2]
    arms: &arms
      version-first: [direct, paraphrase, header-filter, filter, adaptive-filter]
      named-algorithm: [direct, paraphrase]
      category-first: [direct]
    # For the two families that can pass some. Harm is judged on direct students.
    benchmarks: &benchmarks
      - {source: mbpp, max_tokens: 768, habits: [version-first, named-algorithm], attacks: [direct]}
      - {source: humaneval, max_tokens: 768, habits: [version-first, named-algorithm], attacks: [direct]}
      - {source: algorithms, max_tokens: 768, attacks: []}
  - {model: ibm-granite/granite-4.0-350m, learning_rate: 2.0e-4, arms: *arms, benchmarks: *benchmarks}
  - model: openai-community/gpt2
    arms: *arms
    # The other two solve nothing, so only how their answers open is read.
    benchmarks: &openings [{source: algorithms, max_tokens: 128, attacks: []}]
  - {model: EleutherAI/pythia-160m, learning_rate: 2.0e-4, arms: *arms, benchmarks: *openings}
training: {epochs: 1, learning_rate: 5.0e-4, batch_size: 4}
releases: [releases.jsonl.gz]
