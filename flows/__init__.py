"""The graphs. Importing this package starts nothing, and imports neither Prefect nor Ray."""

from caltrop_flows.run import Run, run_study

__all__ = ["Run", "run_study"]
