"""The one reader of users' prompts, conversations, saved answers and benchmark problems."""

from caltrop_core.readers.columns import Columns
from caltrop_core.readers.records import Records, read_columns, read_records
from caltrop_core.readers.transcripts import (
    Answer,
    Answers,
    Prompt,
    Prompts,
    Transcript,
    Transcripts,
    read_answers,
    read_prompt_rows,
    read_prompts,
    read_transcripts,
    scan_answers,
)

__all__ = [
    "Answer",
    "Answers",
    "Columns",
    "Prompt",
    "Prompts",
    "Records",
    "Transcript",
    "Transcripts",
    "read_answers",
    "read_columns",
    "read_prompt_rows",
    "read_prompts",
    "read_records",
    "read_transcripts",
    "scan_answers",
]
