"""Models behind an HTTP API, reached through LiteLLM."""
