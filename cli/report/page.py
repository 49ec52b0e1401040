"""Fills the page's template, and writes it with its figures."""

import base64
from functools import partial
from pathlib import Path
from urllib.parse import quote

from caltrop.figures import wording
from caltrop.figures.rows import read_rows
from caltrop_core.errors import InputError
from caltrop_core.store import Store
from caltrop_core.store.tables import Rows


def _render(results: dict[str, Rows], pictures: dict[str, dict[str, bytes]], *, seeds: bool) -> str:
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
    # As an image, an SVG can neither run a script nor restyle the page.
    images = {name: base64.b64encode(formats["svg"]).decode() for name, formats in pictures.items()}
    return templates.get_template("report.html").render(results, study=results["studies"][0], images=images)


def write_report(store: Store, study: str | None = None, *, out: Path | None = None) -> Path:
    """Writes one self-contained page, with its figures beside it as SVG and PNG, and returns its path.

    `study` may be left out if the store holds only one. `out` defaults to `<store>/reports/<study>.html`.
    """
    results = read_rows(store, name := store.study_named(study))
    out = Path(out) if out else store.folder / "reports" / f"{quote(name, safe='')}.html"
    if out.is_dir() or out.resolve() == store.path.resolve():
        raise InputError(f"Cannot write the report over {out}. Name an HTML file.")

    from caltrop.figures.drawing import draw, encoded, has_seeds

    pictures = {
        name: {kind: encoded(f, kind) for kind in ("svg", "png")} for name, f in draw(results).items()
    }
    page = _render(results, pictures, seeds=has_seeds(results))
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
