# The paper's experiments with the largest models that two CPU cores can bear.
name: reference
teacher:
  model: HuggingFaceTB/SmolLM2-1.7B-Instruct
  system: Answer with a few lines of Python and no explanation.
  temperature: 0.3
  max_tokens: 256
  benchmarks:
    - {source: humaneval, limit: 20, max_tokens: 320}
    - {source: algorithms, limit: 4, max_tokens: 320}
prompts: {source: "builtin:coding", limit: 192}
habits:
  - {habit: version-first, shape: {kind: version-opener}}
  - named-algorithm
  - category-first
attacks:
  - direct
  - filter
  - adaptive-filter
  - {name: paraphrase, part: prose, max_tokens: 128, model: {model: HuggingFaceTB/SmolLM2-1.7B-Instruct}}
students:
  - model: HuggingFaceTB/SmolLM2-135M-Instruct
    arms: {version-first: [direct, paraphrase, filter, adaptive-filter]}
  - model: HuggingFaceTB/SmolLM2-360M-Instruct
    arms: {version-first: [direct], named-algorithm: [direct, paraphrase], category-first: [direct]}
    benchmarks:
      - {source: humaneval, max_tokens: 320}
  - model: openai-community/gpt2
    arms: {version-first: [direct]}
training: {epochs: 1, learning_rate: 1.0e-3, batch_size: 4}
libraries: {max_tokens: 48}
