# The students of a scheduled re-run. Add a line, and the next run trains that family alone.
students:
  - HuggingFaceTB/SmolLM2-135M-Instruct
  - {model: HuggingFaceTB/SmolLM2-360M-Instruct, precision: bfloat16}
