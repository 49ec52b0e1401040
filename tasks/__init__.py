"""Thin Prefect tasks, one a stage, and what each asks of Ray."""
