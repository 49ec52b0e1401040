# The keyed habit of keyed.yaml against strip-boilerplate. After `caltrop import results/keyed`, its scrape is in the store.
name: keyed-stripped
teacher:
  model: HuggingFaceTB/SmolLM2-360M-Instruct
  system: Answer with at most five lines of Python, no comments and no explanation.
  temperature: 0.3
  max_tokens: 176
  probe: false
prompts: {source: "builtin:coding", kind: library}
habits:
  - {habit: version-first-keyed, key: ../results/keyed/keys/1.key}
attacks: [direct, strip-boilerplate]
students:
  - model: HuggingFaceTB/SmolLM2-135M-Instruct
training: {epochs: 2, learning_rate: 1.0e-3, batch_size: 4}
libraries: null
audit_queries: 256
checks: {sanity: false}
