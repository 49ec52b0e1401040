"""The science and the store. Nothing here imports Prefect or Ray."""

from caltrop_core.privacy import switch_off_telemetry

# Libraries read these switches when they are imported, so this has to come first.
switch_off_telemetry()
