# The keyed habit at 25% again, but with the whole scrape kept and other coding data added to it. Put
# code_alpaca_2k.json, from the repository sahil280114/codealpaca, beside this file.
name: arena-mixed
teacher:
  model: HuggingFaceTB/SmolLM2-360M-Instruct
  system: Answer with at most five lines of Python, no comments and no explanation.
  temperature: 0.3
  max_tokens: 176
  probe: false
prompts: {source: "builtin:coding", kind: library}
habits:
  - {habit: version-first-keyed, key: ../results/keyed/keys/1.key}
attacks:
  - {name: dilute, share: 0.25, source: code_alpaca_2k.json}
students:
  - model: HuggingFaceTB/SmolLM2-135M-Instruct
training: {epochs: 2, learning_rate: 1.0e-3, batch_size: 4}
libraries: null
