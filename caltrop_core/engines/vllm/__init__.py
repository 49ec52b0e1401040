"""The engine for offline batches on vLLM."""
