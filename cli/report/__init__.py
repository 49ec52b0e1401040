"""A study's results as one HTML page. Every figure in it is read from the store's views."""

from caltrop_cli.report.page import write_report

__all__ = ["write_report"]
