"""Thin Prefect tasks, one a stage, and what each asks of Ray."""

# An embedded Ray starts with a home folder of its own. This variable holds the user's.
USER_HOME = "CALTROP_USER_HOME"
