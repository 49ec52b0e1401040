"""Keeps libraries' bars, warnings and log lines out of a command's output."""

import logging
import os
import sys

from caltrop_cli.terminal import warn

# Libraries read these when they are imported, and workers inherit them.
_SWITCHES = {
    "DATASETS_VERBOSITY": "error",
    "HF_DATASETS_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "error",
    "TQDM_DISABLE": "1",
    "TRANSFORMERS_VERBOSITY": "error",
}


class _OwnWarnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.name.startswith("caltrop") or record.levelno >= logging.ERROR:
            warn(record.getMessage())


def quieten_libraries() -> None:
    """A variable that the user has set, PYTHONWARNINGS included, has its way."""
    for name, value in _SWITCHES.items():
        os.environ.setdefault(name, value)
    logging.lastResort = _OwnWarnings(logging.WARNING)
    logging.captureWarnings(not sys.warnoptions)
