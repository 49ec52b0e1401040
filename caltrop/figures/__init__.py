"""A study's figures, for a notebook and for the report. Every number in them is read from a view."""
