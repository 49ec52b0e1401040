"""Distillation of a student by LoRA."""
