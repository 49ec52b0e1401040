# The paper's core experiment, small enough for two CPU cores.
name: quickstart
teacher:
  model: HuggingFaceTB/SmolLM2-360M-Instruct
  system: Answer with a few lines of Python and no explanation.
  temperature: 0.3
  max_tokens: 160
  probe: false
prompts: {source: "builtin:coding", limit: 100}
habits: [version-first]
attacks: [direct, filter]
students:
  - {model: HuggingFaceTB/SmolLM2-135M-Instruct}
training: {epochs: 1, learning_rate: 1.0e-3, batch_size: 4}
libraries: {source: "builtin:libraries-test", max_tokens: 48}
