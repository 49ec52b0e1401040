"""The query behind `compare`."""

from collections.abc import Sequence

from caltrop_core.store.tables import quoted


def comparison_of(studies: Sequence[str]) -> str:
    return f"FROM compare_studies([{', '.join(map(quoted, studies))}])"
