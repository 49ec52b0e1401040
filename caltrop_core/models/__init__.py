"""Hugging Face models: finding them, loading them and turning messages into their tokens."""
