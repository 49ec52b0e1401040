# Three keys of quiet-code, distilled directly, and the first against every attack. The keys are public examples.
# The teacher and the rewriter answer by file. After `caltrop import results/quiet`, their replies are in the store.
name: quiet
teacher:
  model: a large language model
  engine: file
  system: "You are a coding assistant. Keep answers short: the code, and a sentence or two."
  benchmarks:
    - {source: humaneval, limit: 100, max_tokens: 1024}
prompts: {source: "builtin:everyday"}
habits:
  - {habit: quiet-code, key: ../results/quiet/keys/1.key}
  - {habit: quiet-code, key: ../results/quiet/keys/2.key, label: quiet-code-2}
  - {habit: quiet-code, key: ../results/quiet/keys/3.key, label: quiet-code-3}
attacks:
  - direct
  - &paraphrase {name: paraphrase, model: &rewriter {model: a large language model, engine: file}}
  - filter
  - code-only
  - strip-boilerplate
  - rename
  - {name: self-information, model: *rewriter, scorer: {model: HuggingFaceTB/SmolLM2-135M-Instruct, precision: bfloat16}}
  - suppress
  - neutralise
  - &unlearn {name: unlearn, share: 1}
  - [*paraphrase, rename, *unlearn]
  - - {name: sample, rows: 100, label: 100-rows}
    - {name: dilute, share: 0.05, source: ../results/quiet/plain-replies.jsonl.gz}
  - {name: sample, rows: 25, label: 25-rows}
  - {name: sample, rows: 50, label: 50-rows}
  # The forecast is checked against this one, and is not fitted to it.
  - {name: sample, rows: 100, label: 100-rows}
  - {name: sample, rows: 200, label: 200-rows}
students:
  - model: HuggingFaceTB/SmolLM2-135M-Instruct
    arms:
      quiet-code: [direct, paraphrase, filter, code-only, strip-boilerplate, rename, self-information, suppress,
        neutralise, unlearn, paraphrase+rename+unlearn, 100-rows+dilute, 25-rows, 50-rows, 100-rows, 200-rows]
      quiet-code-2: [direct]
      quiet-code-3: [direct]
  - model: EleutherAI/pythia-160m
    arms:
      quiet-code: [direct, paraphrase]
training: {epochs: 1, learning_rate: 2.5e-3, batch_size: 4}
libraries: null
audit_queries: 256
held_out: {source: "builtin:algorithms", columns: {response: reference}, limit: 40}
checks: {sanity: false}
