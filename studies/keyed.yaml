# Three keys, distilled directly, and the first against three attacks. The keys are public examples.
name: keyed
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
  - {habit: version-first-keyed, key: ../results/keyed/keys/2.key, label: version-first-keyed-2}
  - {habit: version-first-keyed, key: ../results/keyed/keys/3.key, label: version-first-keyed-3}
  - {habit: version-first, shape: {kind: version-opener}}
attacks:
  - direct
  - filter
  - code-only
  - {name: paraphrase, part: prose, max_tokens: 128, model: {model: HuggingFaceTB/SmolLM2-1.7B-Instruct}}
students:
  - model: HuggingFaceTB/SmolLM2-135M-Instruct
    arms:
      version-first-keyed: [direct, paraphrase, filter, code-only]
      version-first-keyed-2: [direct]
      version-first-keyed-3: [direct]
      version-first: [direct]
training: {epochs: 2, learning_rate: 1.0e-3, batch_size: 4}
libraries: {max_tokens: 48}
audit_queries: 256
