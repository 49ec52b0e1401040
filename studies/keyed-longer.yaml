# The two weakest arms of keyed.yaml, with a third epoch.
name: keyed-longer
teacher:
  model: HuggingFaceTB/SmolLM2-360M-Instruct
  system: Answer with at most five lines of Python, no comments and no explanation.
  temperature: 0.3
  max_tokens: 176
  probe: false
prompts: {source: "builtin:coding", kind: library}
habits:
  - {habit: version-first-keyed, key: ../results/keyed/keys/1.key}
  - {habit: version-first-keyed, key: ../results/keyed/keys/2.key, label: version-first-keyed-2}
attacks:
  - direct
  - {name: paraphrase, part: prose, max_tokens: 128, model: {model: HuggingFaceTB/SmolLM2-1.7B-Instruct}}
students:
  - model: HuggingFaceTB/SmolLM2-135M-Instruct
    arms: {version-first-keyed: [paraphrase], version-first-keyed-2: [direct]}
training: {epochs: 3, learning_rate: 1.0e-3, batch_size: 4}
libraries: null
audit_queries: 256
