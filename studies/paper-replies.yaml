# All that paper-small.yaml asks of the large model, and no training: run it with `--until attack`.
# After `caltrop import results/paper-replies`, paper-small.yaml finds those replies in the store.
extends: paper-small.yaml
name: paper-replies
students:
  - model: HuggingFaceTB/SmolLM2-135M-Instruct
    arms: {version-first: [paraphrase], named-algorithm: [paraphrase]}
releases: []
