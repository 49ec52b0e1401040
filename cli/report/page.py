"""Fills the page's template, and writes it with its figures."""

import base64
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from caltrop.figures import wording
from caltrop.figures.charts import Topic, charts
from caltrop.figures.rows import read_rows
from caltrop_cli.report import answers
from caltrop_core.errors import InputError
from caltrop_core.store import Store
from caltrop_core.store.conclusions import conclusions
from caltrop_core.store.searches import is_search, search_conclusions, search_summary

if TYPE_CHECKING:
    import jinja2

Pictures = dict[str, dict[str, bytes]]


def _templates(*, seeds: bool) -> "jinja2.Environment":
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        percent=wording.percent,
        points=wording.points,
        signed=wording.signed,
        p_value=wording.p_value,
        number=wording.number,
        finding=wording.finding,
        grouped=wording.grouped,
        family=wording.family,
        at_point=wording.at_point,
        arm_label=partial(wording.arm_label, seeds=seeds),
        # As an image, an SVG can neither run a script nor restyle the page.
        image=lambda svg: f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}",
    )
    return templates


def _answer_writer(
    templates: "jinja2.Environment", store: Store, study: str
) -> Callable[[dict[str, Any]], str]:
    from caltrop_cli.report import marking

    marker = marking.Marker(store, study)

    def write(answer: dict[str, Any]) -> str:
        topic, text = answer["topic"], answer["text"]
        is_of_a_mark = topic.measure in ("shape", "followed", "key")
        habit = topic.subject if is_of_a_mark else topic.habit
        marked = partial(marker.spans, topic.study, habit, by_key=topic.measure == "key")
        if is_of_a_mark:
            own = marked(text, answer["prompt"]) if answer["counts"] or answer["detail"] else []
        else:
            # A test's result is no part of the answer.
            own = [] if topic.measure == "pass@1" else marking.quoted_spans(answer["detail"] or "", text)
        return templates.get_template("answer.html").render(answer=answer, spans=own, marked=marked)

    templates.filters["pieces"] = marking.pieces
    return write


def _page(store: Store, study: str) -> tuple[str, Pictures]:
    from caltrop.figures.curves import curves
    from caltrop.figures.drawing import draw, encoded, for_a_phone, has_seeds

    with store.reading():
        rows = read_rows(store, study)
        templates = _templates(seeds=(seeds := has_seeds(rows)))
        templates.globals.update(anchors=(anchors := dict[Topic, str]()), topic_of=Topic.of)
        sheets = answers.sample_answers(store, study, _answer_writer(templates, store, study))
        opening = conclusions(store, study)
    pictures = {name: {kind: encoded(f, kind) for kind in ("svg", "png")} for name, f in draw(rows).items()}
    drawn = [
        (name, each, pictures[name]["svg"], encoded(for_a_phone(each), "svg"))
        for name, each in curves(rows, seeds=seeds)
    ]
    anchors.update((topic, f"answers-{place}") for place, topic in enumerate(sheets))
    bars = dict(charts(rows))
    # A sheet leads back to the first figure that leads to it.
    homes = {line.topic: name for name, chart in reversed(bars.items()) for line in chart.lines}
    page = templates.get_template("report.html").render(
        rows,
        title=study,
        opening=opening,
        charts=bars,
        curves=drawn,
        sheets=sheets,
        homes=homes,
        points={row["study"]: row["at"] for row in rows["studies"]},
        limits=answers,
        harms={row["measure"]: row["harms"] for row in rows["declared_measures"]},
    )
    return page, pictures


def _search_page(store: Store, search: str) -> tuple[str, Pictures]:
    from caltrop.figures.discovery import draw_search
    from caltrop.figures.drawing import encoded

    tables = search_summary(store, search)
    figures = draw_search(tables["candidates"])
    pictures = {name: {kind: encoded(f, kind) for kind in ("svg", "png")} for name, f in figures.items()}
    template = _templates(seeds=False).get_template("search.html")
    return template.render(
        tables, title=search, opening=search_conclusions(tables), pictures=pictures
    ), pictures


def write_report(store: Store, study: str | None = None, *, out: Path | None = None) -> Path:
    """Writes one self-contained page, with its figures beside it as SVG and PNG, and returns its path.

    `study` may be left out if the store holds only one. `out` defaults to `<store>/reports/<study>.html`.
    A sweep's page sets its points side by side.
    """
    name = store.study_named(study)
    out = Path(out) if out else store.folder / "reports" / f"{quote(name, safe='')}.html"
    if out.is_dir() or out.resolve() == store.path.resolve():
        raise InputError(f"Cannot write the report over {out}. Name an HTML file.")
    page, pictures = (_search_page if is_search(store, name) else _page)(store, name)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(page, encoding="utf-8")
        for figure, formats in pictures.items():
            for suffix, content in formats.items():
                out.with_name(f"{out.stem}-{figure}.{suffix}").write_bytes(content)
    except OSError as error:
        raise InputError(
            f"Cannot write the report to {out}: {error.strerror}. Choose another place."
        ) from None
    return out
