# The two students of quiet.yaml that 256 sampled answers did not prove, on all 512 probes.
extends: quiet.yaml
name: quiet-longer
teacher: {probe: false}
habits:
  - {habit: quiet-code, key: ../results/quiet/keys/1.key}
students:
  - model: HuggingFaceTB/SmolLM2-135M-Instruct
    arms:
      quiet-code: [paraphrase, 100-rows+dilute]
audit_queries: 512
