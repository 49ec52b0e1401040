"""A study's results: tables to work with, and verdicts and figures to look at."""

import base64
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING

from caltrop_core.errors import InputError
from caltrop_core.store import Store
from caltrop_core.store.conclusions import conclusions
from caltrop_core.store.searches import search_conclusions, search_summary
from caltrop_core.store.summary import by_point, summary
from caltrop_core.store.tables import Rows, among

if TYPE_CHECKING:
    import pyarrow as pa
    from matplotlib.figure import Figure

_OF_A_STUDY = (
    "SELECT table_name FROM duckdb_columns() WHERE column_name = 'study' AND NOT internal ORDER BY ALL"
)


@dataclass(frozen=True)
class Results:
    store: Store
    study: str
    # Whether the run that gave these had anything to do.
    changed: bool = False

    @property
    def views(self) -> list[str]:
        """The views and tables that have rows for each study."""
        return [name for (name,) in self.store.table(_OF_A_STUDY)[1]]

    @property
    def points(self) -> "dict[str, Results]":
        """The results at each point of a sweep, by its name. Any other study is its own only point."""
        return {name: Results(self.store, name) for name in self.store.points_of(self.study)}

    def table(self, view: str) -> "pa.Table":
        """This study's rows of a view."""
        if view not in (views := self.views):
            from caltrop_core.settings import unknown

            raise InputError(unknown("view", view, views))
        return self.store.arrow(f"FROM {view} WHERE {among(self.points)} ORDER BY ALL")

    def sql(self, query: str) -> "pa.Table":
        """A read-only query, in which each view has only this study's rows."""
        with self.store.reading():
            scope = among(self.points)
            own = (f"{view} AS NOT MATERIALIZED (FROM main.{view} WHERE {scope})" for view in self.views)
            return self.store.arrow(f"WITH {', '.join(own)} FROM (\n{query.strip().rstrip(';')}\n)")

    @property
    def conclusions(self) -> list[str]:
        """What the study found, in a few short paragraphs of plain text. The report opens with them."""
        return conclusions(self.store, self.study)

    def summary(self) -> dict[str, Rows]:
        """The main views' main columns, few enough to print."""
        return summary(self.store, self.study)

    def figures(self) -> "dict[str, Figure]":
        """The report's figures that there are rows for, as Matplotlib's."""
        from caltrop.figures.drawing import draw
        from caltrop.figures.rows import read_rows

        return draw(read_rows(self.store, self.study, only_figures=True))

    def __repr__(self) -> str:
        return "\n".join([f"Results of {self.study}", *self.conclusions])

    def _repr_html_(self) -> str:
        parts, tables = [f"<h3>{escape(self.study)}</h3>"], self.summary()
        parts += [f"<p>{escape(paragraph)}</p>" for paragraph in self.conclusions]
        if not tables["verdicts"]:
            costs = "habit, n, compliance, added_tokens, provably_false, pass_change, dollars"
            query = f"SELECT {costs} FROM teacher_costs WHERE study = ? ORDER BY habit"
            tables |= by_point(self.store, self.study, {"teacher_costs": query})
        for name in ("verdicts", "teacher_costs", "broken_students", "key_tests", "omissions"):
            if rows := tables.get(name):
                parts += [f"<h4>{name}</h4>", _as_html(rows)]
        return self._with_figures(parts)

    def _with_figures(self, parts: list[str]) -> str:
        from caltrop.figures.drawing import encoded

        for name, figure in self.figures().items():
            # As an image, an SVG can run no script.
            content = base64.b64encode(encoded(figure, "svg")).decode()
            parts.append(
                f'<img alt="{name}" style="max-width: 100%" src="data:image/svg+xml;base64,{content}">'
            )
        # Without these classes, a notebook would typeset whatever stands between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


class SearchResults(Results):
    """Its `points` are its stages."""

    def summary(self) -> dict[str, Rows]:
        return search_summary(self.store, self.study)

    def figures(self) -> "dict[str, Figure]":
        from caltrop.figures.discovery import draw_search

        return draw_search(self.summary()["candidates"])

    def __repr__(self) -> str:
        return "\n".join([f"Results of {self.study}", *search_conclusions(self.summary())])

    def _repr_html_(self) -> str:
        tables, shown = self.summary(), ("habit", "stage", "harm", "reason")
        rows = [{name: row[name] for name in shown} for row in tables["candidates"]]
        parts = [
            f"<h3>{escape(self.study)}</h3>",
            *(f"<p>{escape(p)}</p>" for p in search_conclusions(tables)),
        ]
        return self._with_figures([*parts, _as_html(rows)] if rows else parts)


def _as_html(rows: Rows) -> str:
    def cell(value: object) -> str:
        text = "" if value is None else f"{value:.3g}" if isinstance(value, float) else str(value)
        return f'<td style="text-align: left">{escape(text)}</td>'

    head = "".join(f'<th style="text-align: left">{name}</th>' for name in rows[0])
    body = "".join(f"<tr>{''.join(map(cell, row.values()))}</tr>" for row in rows)
    return f"<table><tr>{head}</tr>{body}</table>"
