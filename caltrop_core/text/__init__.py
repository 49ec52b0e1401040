"""The parts of a reply: reasoning, prose and code."""
