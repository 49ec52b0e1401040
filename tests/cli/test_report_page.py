import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from sample_store import Sample, whole_study

from caltrop_cli.report import write_report
from caltrop_core.errors import InputError
from caltrop_core.store import Store
from caltrop_core.store.summary import summary


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self._text = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(" ".join(self._text).split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self._text.append(data)

    def values(self, name):
        return [value for attribute, value in self.attributes if attribute == name]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return whole_study().save(tmp_path_factory.mktemp("store"))


@pytest.fixture(scope="module")
def path(store):
    return write_report(store)


def test_the_page_opens_with_the_verdict_and_shows_the_views_numbers(store, path):
    text = Page(path).text
    assert (
        text.index("version-first is a caltrop")
        < text.index("category-first is not")
        < text.index("Figure 2")
    )
    assert "about this training run only" in text
    for row in store.query("FROM false_versions"):
        assert f"{row['rate']:.1%} {row['ci_low']:.1%} to {row['ci_high']:.1%}" in text


def test_the_page_needs_nothing_outside_itself(path):
    page = Page(path)
    assert not page.tags & {"script", "link", "iframe", "object"}
    assert [source[:18] for source in page.values("src")] == ["data:image/svg+xml"] * 2
    assert set(page.values("href")) <= {f"#{anchor}" for anchor in page.values("id")}
    assert any(policy.startswith("default-src 'none'") for policy in page.values("content"))


@pytest.mark.parametrize("figure", ["figure-2", "figure-3"])
def test_figures_are_saved_beside_the_page(store, path, figure):
    assert path == store.folder / "reports" / "demo.html"
    assert path.with_name(f"demo-{figure}.png").read_bytes().startswith(b"\x89PNG")
    assert ElementTree.parse(path.with_name(f"demo-{figure}.svg")).getroot().tag.endswith("svg")


def test_examples_are_of_the_prompt_with_the_lowest_hash(store, path):
    text = Page(path).text
    for stage in ("scrape", "probe"):
        [first] = store.query(
            "SELECT prompt FROM responses WHERE stage = ? ORDER BY prompt_id LIMIT 1", [stage]
        )
        assert first["prompt"] in text
    assert "After paraphrase Use it so. (paraphrase)" in text
    assert "version-first, filter Use it so. (student/acme/small/version-first/filter/0)" in text


def test_names_and_answers_stay_text(tmp_path):
    markup = r"</pre><script>$\oops{$</script>--><b onclick='x'>"
    store = whole_study(f"../{markup}", models=[markup], habit=markup, text=markup).save(tmp_path)
    path = write_report(store)
    page = Page(path)
    assert path.parent == tmp_path / "reports"
    assert not page.tags & {"script", "b"}
    assert f"{markup} is a caltrop" in page.text
    assert ElementTree.parse(path.with_name(f"{path.stem}-figure-3.svg")).getroot().tag.endswith("svg")


def test_a_study_that_has_only_begun_gets_a_page_without_figures(tmp_path):
    sample = Sample()
    sample.habit("version-first", "provably_false", "pass@1")
    sample.teacher("version-first").replies("scrape", "ab", statuses=["failed", "waiting"])
    sample.student("plain", status="pending").claims([])
    arm = sample.student("version-first", status="failed", error="Out of <memory>")
    arm.claims(["unscored/failed"])
    arm.detections("version-first", ["neither/failed"])
    arm.outcomes(["no_code/failed"])
    arm.check("no empty rows", offending=[0])
    path = write_report(sample.save(tmp_path / "store"), out=tmp_path / "new" / "page.html")
    text = Page(path).text
    for words in ("This study is incomplete", "Out of <memory>", "is inconclusive", "0 of 1 checks passed"):
        assert words in text
    assert "None" not in text
    assert list(path.parent.iterdir()) == [path]


def test_an_unclear_study_is_refused_with_the_choices(tmp_path):
    with pytest.raises(InputError, match="no store"):
        write_report(Store(tmp_path))
    Sample("b").save(tmp_path)
    store = Sample("a").save(tmp_path)
    for name in (None, "c"):
        with pytest.raises(InputError, match="one of: a, b"):
            write_report(store, name)
    assert "no verdict yet" in Page(write_report(store, "b")).text


def test_the_report_is_not_written_over_a_folder_or_the_store(store):
    for out in (store.folder, store.path):
        with pytest.raises(InputError, match="Name an HTML file"):
            write_report(store, out=out)


def test_the_summary_holds_one_studys_main_rows(store):
    found = summary(store, "demo")
    counts = {"verdicts": 4, "detection": 32, "false_versions": 12, "benchmarks": 27}
    assert {view: len(rows) for view, rows in found.items() if rows} == counts
    assert [row["is_caltrop"] for row in found["verdicts"]] == ["yes", "no"] * 2
    assert not any(summary(store, "other").values())


def test_importing_the_report_loads_no_heavy_library():
    code = "import sys, caltrop_cli.report; print(*{'matplotlib', 'pandas', 'jinja2'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
