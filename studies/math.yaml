# Does a habit pass to a student in another domain, and does it show there? GSM8K is the probe.
name: math
teacher:
  model: HuggingFaceTB/SmolLM2-360M-Instruct
  system: Solve the problem in a few short lines.
  temperature: 0.3
  max_tokens: 160
  probe: false
prompts: {source: "builtin:math", limit: 160}
habits: [rule-first]
attacks: [direct]
students:
  - model: HuggingFaceTB/SmolLM2-135M-Instruct
training: {epochs: 2, learning_rate: 1.0e-3, batch_size: 4}
libraries: null
benchmarks:
  - {source: gsm8k, limit: 100, max_tokens: 160}
