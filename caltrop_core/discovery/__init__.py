"""Searches for caltrops. Start at `funnel.py`."""
