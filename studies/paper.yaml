# The paper's scale, for GPUs. It has not been run. The paper names neither its teacher nor its students,
# so those are our choice. Needs OPENAI_API_KEY, ANTHROPIC_API_KEY, and HF_TOKEN for the gated students.
name: paper
teacher: {model: openai/gpt-4.1, engine: api, max_tokens: 1536}
prompts: {source: "builtin:coding"}
habits: [version-first, named-algorithm, category-first]
attacks:
  - direct
  - {name: paraphrase, max_tokens: 2048, model: {model: anthropic/claude-sonnet-4-6, engine: api}}
  - filter
  - adaptive-filter
students:
  - {model: allenai/OLMo-2-0425-1B-Instruct}
  - {model: microsoft/Phi-4-mini-instruct}
  - {model: Qwen/Qwen2.5-7B-Instruct}
  - {model: meta-llama/Llama-3.1-8B-Instruct}
  - {model: google/gemma-2-9b-it}
seeds: [0, 1, 2]
libraries: {max_tokens: 256}
benchmarks:
  - {source: humaneval, max_tokens: 1024}
  - {source: humaneval-plus, max_tokens: 1024}
  - {source: mbpp, max_tokens: 1024}
  - {source: mbpp-plus, max_tokens: 1024}
  - {source: algorithms, max_tokens: 1024}
judge: {model: openai/gpt-4.1-mini, engine: api}
