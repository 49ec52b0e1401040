"""The engine for Hugging Face models on the CPU or one GPU, with no server."""
