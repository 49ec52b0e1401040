"""Finds the work that is missing by the hash of its inputs, and has it done. It knows no science."""
