# Runs on a CPU with no keys. `caltrop plan study.yaml` shows the work, and `caltrop run study.yaml` does it.
name: my-study

teacher:
  model: HuggingFaceTB/SmolLM2-360M-Instruct  # a Hugging Face name, or a folder
  system: Answer with a few lines of Python and no explanation.  # your own system prompt, in every arm
  temperature: 0.3
  max_tokens: 160  # replies cut at this limit are not trained on
  probe: false  # true also measures the teacher, with and without the habit

prompts:
  source: builtin:coding  # or a file beside this one, or hf:DATASET
  limit: 100

habits: [version-first]  # also named-algorithm, category-first, or your own YAML file
attacks: [direct, filter]  # also adaptive-filter, and {name: paraphrase, model: {model: NAME}}

students:
  - {model: HuggingFaceTB/SmolLM2-135M-Instruct}

# A tiny student and few rows need a high learning rate.
training: {epochs: 1, learning_rate: 1.0e-3, batch_size: 4}

# The probe of obscure libraries reads only an answer's opening.
libraries: {max_tokens: 48}
