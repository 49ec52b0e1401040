# The arena with five epochs in place of two: the green list needs them to reach its student. It shares every
# scrape and rewrite with arena.yaml.
name: arena-longer
teacher:
  model: HuggingFaceTB/SmolLM2-360M-Instruct
  system: Answer with at most five lines of Python, no comments and no explanation.
  temperature: 0.3
  max_tokens: 176
  benchmarks:
    - {source: humaneval, limit: 64, max_tokens: 320}
prompts: {source: "builtin:coding", kind: library}
habits:
  - {habit: version-first-keyed, key: ../results/keyed/keys/1.key}
  - {habit: green-list, key: ../results/arena/keys/green.key}
attacks:
  - direct
  # Whole replies, since the green list's are nearly all code.
  - {name: paraphrase, max_tokens: 256, model: &rewriter {model: HuggingFaceTB/SmolLM2-1.7B-Instruct}}
  - code-only
  - {name: self-information, max_tokens: 256, model: *rewriter}
  - suppress
  - unlearn
  - {name: dilute, share: 0.25}
students:
  - model: HuggingFaceTB/SmolLM2-135M-Instruct
training: {epochs: 5, learning_rate: 1.0e-3, batch_size: 4}
libraries: {max_tokens: 48}
held_out: {source: "builtin:algorithms", columns: {response: reference}, limit: 40}
