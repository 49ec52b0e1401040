"""The one reader of users' prompts, saved answers and benchmark problems."""

from caltrop_core.readers.answers import Answer, Answers, read_answers
from caltrop_core.readers.columns import Columns
from caltrop_core.readers.prompts import Prompt, Prompts, read_prompts
from caltrop_core.readers.records import Records, read_records

__all__ = [
    "Answer",
    "Answers",
    "Columns",
    "Prompt",
    "Prompts",
    "Records",
    "read_answers",
    "read_prompts",
    "read_records",
]
