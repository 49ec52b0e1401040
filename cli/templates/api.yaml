# A hosted teacher and a local student. Needs OPENAI_API_KEY. `caltrop plan study.yaml` shows the cost first.
name: my-study

teacher:
  model: openai/gpt-4o-mini  # any LiteLLM name
  engine: api
  # api_base: http://127.0.0.1:8000/v1  # for an OpenAI-compatible server of your own
  # api_key_env: MY_KEY  # the variable that holds its key
  requests_per_minute: 500

prompts:
  source: builtin:coding  # or a file beside this one, or hf:DATASET
  limit: 200

habits: [version-first]  # also named-algorithm, category-first, or your own YAML file
attacks:
  - direct
  - filter
  - {name: paraphrase, model: {model: openai/gpt-4o-mini, engine: api}}

students:
  - {model: HuggingFaceTB/SmolLM2-135M-Instruct}

# A tiny student and few rows need a high learning rate.
training: {epochs: 1, learning_rate: 1.0e-3, batch_size: 4}
