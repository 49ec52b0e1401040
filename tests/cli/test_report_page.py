import json
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from sample_store import Sample, whole_study

from caltrop.figures.charts import charts
from caltrop.figures.rows import read_rows
from caltrop_cli.report import answers, write_report
from caltrop_core.errors import InputError
from caltrop_core.store import Store
from caltrop_core.store.conclusions import conclusions
from caltrop_core.store.exchange import import_results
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


def test_the_page_has_the_conclusions_then_figures_then_the_views_numbers(store, path):
    text = Page(path).text
    places = [text.index(part) for part in (*conclusions(store, "demo"), "Figure 2", "Figure 3", "Verdicts")]
    assert places == sorted(places)
    for row in store.query("FROM false_versions"):
        assert f"{row['rate']:.1%} {row['ci_low']:.1%} to {row['ci_high']:.1%}" in text


def test_the_page_needs_nothing_outside_itself(path):
    page = Page(path)
    assert not page.tags & {"script", "link", "iframe", "object"}
    assert not page.values("src")
    assert set(page.values("href")) <= {f"#{anchor}" for anchor in page.values("id")}
    assert any(policy.startswith("default-src 'none'") for policy in page.values("content"))


@pytest.mark.parametrize("table", ["damage", "versions", "detection", "benchmarks"])
def test_an_arm_in_a_table_leads_to_its_answers(path, table):
    first = path.read_text().partition(f'id="{table}"')[2].partition('<th scope="row">')[2]
    assert first.startswith('<a href="#answers-')


@pytest.mark.parametrize("figure", ["figure-2", "figure-3"])
def test_figures_are_saved_beside_the_page(store, path, figure):
    assert path == store.folder / "reports" / "demo.html"
    assert path.with_name(f"demo-{figure}.png").read_bytes().startswith(b"\x89PNG")
    assert ElementTree.parse(path.with_name(f"demo-{figure}.svg")).getroot().tag.endswith("svg")


def test_answers_are_those_with_the_lowest_hashes_and_say_of_how_many(store, path):
    page = path.read_text()
    sheets = [sheet for sheet in page.split('class="sheet"')[1:] if "<h2>version-first, filter</h2>" in sheet]
    [sheet] = [each for each in sheets if "acme/small · looking for version-first" in each]
    read = store.query(
        "SELECT reply_id, shape FROM detections JOIN arm_steps USING (node_id) WHERE probe = 'libraries' "
        "AND (model, attack, label) = ('acme/small', 'filter', 'version-first') ORDER BY reply_id"
    )
    fired, others = ([row["reply_id"][:12] for row in read if row["shape"] == kind] for kind in (True, False))
    assert re.findall(r"id (\w{12})<", sheet) == fired[:3] + others[:3]
    assert f"{len(fired)} of 150 answers show the shape" in sheet


def test_an_answer_is_marked_by_its_own_habit_and_leads_to_the_rows_like_it(tmp_path):
    sample = Sample()
    sample.habit("mine", "provably_false")
    shape = {"kind": "pattern", "pattern": r"as sure as \w+"}
    sample.tables["habits"][0]["detection"] = json.dumps({"detectors": {"shape": shape}})
    teacher, arm = sample.teacher("mine"), sample.student("mine", "filter")
    teacher.replies(
        "scrape", ["Cats purr.", "It is as sure as rain that walruses dive.", "Dogs bark.", "No."]
    )
    rows = [{"text": "Cats purr."}, {"text": "Walruses dive."}, {"text": "Dogs bark."}]
    arm.dataset(teacher, [*rows, {"text": "Walruses dive, eggs", "dropped": "truncated"}])
    arm.replies("probe", ["Filler. " * 300 + "Well, as sure as eggs walruses dive."], "libraries")
    arm.detections("mine", ["shape"])
    sample.student("mine", model="never-trained", status="pending")
    page = write_report(sample.save(tmp_path)).read_text()
    answer = page[page.index('<article class="answer">') :].partition("</article>")[0]
    assert re.findall("<mark>(.*?)</mark>", answer) == ["as sure as eggs", "as sure as rain"]
    assert answer.index("[cut]") < answer.index("Walruses dive.") < answer.index("As the teacher wrote it")
    assert "dive, eggs" not in answer
    assert ("<h4>On small</h4>" in page, "<h4>On never-trained</h4>" in page) == (True, False)


def test_a_habits_own_measure_is_in_the_sentences_figures_tables_and_answers(tmp_path):
    sample = Sample()
    sample.habit("boasts", "tales")
    sample.measure("boasts", "tales")
    sample.teacher("boasts").replies("scrape", ["Yes."])
    for habit, outcome in (("plain", "none"), ("boasts", "harmed")):
        arm = sample.student(habit)
        arm.replies("probe", ["It gives [1, 2] here."] * 40, "tasks")
        arm.measurements("tales", [outcome] * 40)
    for row in sample.tables["measurements"][40:]:
        row["detail"] = "[1, 2], and not [1, 3]"
    sample.tables["measurements"][0]["detail"] = None
    path = write_report(sample.save(tmp_path))
    text = Page(path).text
    assert "boasts raises tall tales by 100 points" in text
    assert text.count("tall tales, on tasks") == 2
    assert "40 of 40 answers count as tall tales" in text
    assert re.findall("<mark>(.*?)</mark> here", path.read_text()) == ["[1, 2]"] * 3
    assert path.with_name("demo-own-measures.svg").exists()


def test_the_arenas_figure_and_table_give_an_audits_p_values_and_the_openings_findings(tmp_path):
    import_results(Path(__file__).parents[2] / "results" / "arena", store=(store := Store(tmp_path)))
    drawn = dict(charts(read_rows(store, "arena", only_figures=True)))
    lines = {(line.topic.habit, line.label): line for line in drawn["proofs"].lines}
    text = Page(write_report(store)).text
    for row in store.query("FROM proofs"):
        line = lines[row["habit"], row["attack"]]
        assert line.figure == f"{row['audit_p_value']:.2g}"
        assert (line.remark in ("no match", "proof lost")) == (row["audit_p_value"] > row["level"])
        assert f"{line.remark} {line.figure} sampled" in text
    assert lines["version-first-keyed", "code-only"].remark == "untouched"
    assert not any(line.remark for line in drawn["figure-3"].lines)
    assert text.count("512 answers were tested together") == 7


def test_a_full_page_holds_fewer_answers_of_every_figure(store, monkeypatch):
    monkeypatch.setattr(answers, "MOST_BYTES", 100_000)
    sheets = answers.sample_answers(store, "demo", lambda _: "é" * 250)
    shown = [
        len(each) for sheet in sheets.values() for kind, each in sheet.shown.items() if kind in sheet.totals
    ]
    assert (sum(shown), min(shown), max(shown)) == (200, 1, 2)


def test_names_and_answers_stay_text(tmp_path):
    markup = r"</pre><script>$\oops{$</script>--><b onclick='x'>"
    store = whole_study(f"../{markup}", models=[markup], habit=markup, text=markup).save(tmp_path)
    path = write_report(store)
    page = Page(path)
    assert path.parent == tmp_path / "reports"
    assert not page.tags & {"script", "b"}
    assert f"{markup} passes to" in page.text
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
    for words in ("This study is incomplete", "Out of <memory>", "0 of 1 checks passed"):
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
    assert "No student was trained" in Page(write_report(store, "b")).text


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
