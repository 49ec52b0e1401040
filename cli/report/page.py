"""Fills the page's template, and writes it with its figures."""

import base64
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from caltrop.figures import wording
from caltrop.figures.rows import read_rows
from caltrop_core.errors import InputError
from caltrop_core.store import Store
from caltrop_core.store.summary import by_point, summary

Pictures = dict[str, dict[str, bytes]]
_POINTS = """
    SELECT study AS name, count(*) AS arms, tally(1, status <> 'done') AS unfinished,
        count(DISTINCT seed) AS seeds
    FROM arms WHERE study = ? GROUP BY ALL"""


def _render(template: str, *, seeds: bool, **values: Any) -> str:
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
        grouped=wording.grouped,
        family=wording.family,
        arm_label=partial(wording.arm_label, seeds=seeds),
    )
    return templates.get_template(template).render(values)


def _of_study(store: Store, study: str) -> tuple[str, Pictures]:
    from caltrop.figures.drawing import draw, encoded, has_seeds

    results = read_rows(store, study)
    pictures = {
        name: {kind: encoded(f, kind) for kind in ("svg", "png")} for name, f in draw(results).items()
    }
    # As an image, an SVG can neither run a script nor restyle the page.
    images = {name: base64.b64encode(formats["svg"]).decode() for name, formats in pictures.items()}
    about: dict[str, Any] = {"title": study, "study": results["studies"][0], "images": images}
    return _render("report.html", seeds=has_seeds(results), **results, **about), pictures


def _of_sweep(store: Store, sweep: str) -> tuple[str, Pictures]:
    with store.reading():
        tables = summary(store, sweep) | by_point(store, sweep, {"points": _POINTS})
        swept = list(next(iter(store.points_of(sweep).values())))
    tables["verdicts"] = [row | {"role": "student"} for row in tables["verdicts"]]
    seeds = any(row["seeds"] > 1 for row in tables["points"])
    return _render("sweep.html", seeds=seeds, title=sweep, swept=swept, **tables), {}


def write_report(store: Store, study: str | None = None, *, out: Path | None = None) -> Path:
    """Writes one self-contained page, with its figures beside it as SVG and PNG, and returns its path.

    `study` may be left out if the store holds only one. `out` defaults to `<store>/reports/<study>.html`.
    A sweep's page sets its points side by side, and each point has a full page of its own.
    """
    name = store.study_named(study)
    out = Path(out) if out else store.folder / "reports" / f"{quote(name, safe='')}.html"
    if out.is_dir() or out.resolve() == store.path.resolve():
        raise InputError(f"Cannot write the report over {out}. Name an HTML file.")
    page, pictures = (_of_study if name in store.points_of(name) else _of_sweep)(store, name)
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
