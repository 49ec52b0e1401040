"""Reports and an audit's page, in Chromium: at a phone's width and a desk's, by keyboard, and in print."""

import shutil
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright
from sample_store import whole_study
from styled_models import QUIET, key_set, save_rows, writer

import caltrop
from caltrop_cli.report import write_report
from caltrop_core.keys import show_key
from caltrop_core.store import Store
from caltrop_core.store.exchange import import_results

EXPORTS = ["paper", "reference", "quiet"]
WIDTHS = [390, 1280]
HOSTILE = (
    "</pre></title></style></svg><script>document.title='run'</script><img src=//x onerror=alert(1)>"
    "\"'><a href=javascript:alert(1)>{{7*7}} $\\oops{$ \N{RIGHT-TO-LEFT OVERRIDE}" + "W" * 300
)
# The smallest type, and what sticks out of the window unless it scrolls by itself.
LAYOUT = """() => {
    const seen = [...document.body.querySelectorAll("*")].filter(each => each.checkVisibility());
    const texts = seen.filter(each => [...each.childNodes].some(n => n.nodeType == 3 && n.data.trim()));
    const width = document.documentElement.clientWidth;
    return {
        least: Math.min(...texts.map(each => parseFloat(getComputedStyle(each).fontSize))),
        wide: document.documentElement.scrollWidth > width,
        out: seen.filter(each => !each.closest(".scroll *") && each.getBoundingClientRect().right > width + 1)
            .map(each => each.outerHTML.slice(0, 80)),
    };
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """No page may ask for anything but itself, or open a dialog."""
    tab, events = browser.new_page(offline=True), []
    tab.on("request", lambda request: request.is_navigation_request() or events.append(request.url[:80]))
    tab.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))

    def open_(path, width):
        tab.set_viewport_size({"width": width, "height": 900})
        tab.goto(path.as_uri())
        return tab

    yield open_
    tab.close()
    assert [each for each in events if not each.startswith("data:")] == []


@pytest.fixture(scope="module", params=EXPORTS)
def report(request, tmp_path_factory):
    store = Store(tmp_path_factory.mktemp(request.param))
    import_results(Path(__file__).parents[2] / "results" / request.param, store=store)
    return write_report(store)


def audited(folder, *, customer, extra=""):
    keys = key_set(file := folder / "set.key", [customer, "another"])
    show_key(file, customer=customer)
    write = writer(keys.key(1))
    source = save_rows(folder / "answers.jsonl", [(p, write(p) + extra) for p in QUIET.audit.prompts[:64]])
    return caltrop.audit(key_files=[file], responses=source, store=folder / "store").bundle / "audit.html"


def unfold(tab):
    tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")


def assert_fits(tab):
    layout = tab.evaluate(LAYOUT)
    assert (layout["wide"], layout["out"]) == (False, [])
    assert layout["least"] >= 11.5


def assert_accessible(tab):
    # The checker is slow, so it is spared what is hidden, and the later rows of a table, which are alike.
    spared = ".sheet:not(:target), tbody:nth-of-type(n + 3), tr:nth-child(n + 4), .cards ~ .cards"
    tab.evaluate("spared => document.querySelectorAll(spared).forEach(each => each.remove())", spared)
    found = Axe().run(tab).response["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    assert [(each["id"], each["nodes"][0]["html"][:200]) for each in serious] == []


@pytest.mark.parametrize("width", WIDTHS)
def test_a_report_fits_and_a_figure_leads_by_keyboard_to_answers_and_training_rows(report, visit, width):
    tab = visit(report, width)
    assert tab.locator("#conclusions p").first.bounding_box()["y"] < 250
    assert tab.locator("figure").count() == tab.locator("figure:has(a[href^='#answers-'])").count() > 0
    assert not tab.locator(".answer").first.is_visible()
    unfold(tab)
    assert_fits(tab)
    assert_accessible(tab)

    tab.reload()
    row = tab.locator("#figure-3 a.line, #proofs a.line").first
    row.focus()
    tab.keyboard.press("Enter")
    answer = tab.locator(".sheet:target .answer").first
    assert answer.locator("mark").first.is_visible()
    assert answer.bounding_box()["y"] < 700
    assert not answer.locator(".trained").first.is_visible()
    # Past the two links at the top.
    for key in ("Tab", "Tab", "Tab", "Enter"):
        tab.keyboard.press(key)
    assert answer.locator(".trained mark").first.is_visible()
    assert_fits(tab)
    assert_accessible(tab)
    tab.get_by_role("link", name="Back to the figure").click()
    assert row.is_visible()
    assert not answer.count()


def test_on_paper_every_table_is_open_and_whole(report, visit):
    # The width of A4, less its margins.
    tab = visit(report, 700)
    tab.emulate_media(media="print")
    tables = tab.evaluate(
        "[...document.querySelectorAll('table')].map(t => t.checkVisibility() && t.offsetWidth <= innerWidth)"
    )
    assert set(tables) == {True}


@pytest.fixture(scope="module")
def audit_page(tmp_path_factory):
    return audited(tmp_path_factory.mktemp("audit"), customer="Acme")


@pytest.mark.parametrize("width", WIDTHS)
def test_an_audits_page_fits_and_puts_plain_words_before_statistics(audit_page, visit, width):
    tab = visit(audit_page, width)
    assert "Acme" in tab.locator(".conclusion.matched").inner_text()
    assert tab.locator("h2").all_inner_texts() == [
        "What was asked",
        "What was found",
        "What chance would have given",
        "What this proves, and what it does not",
        "How to check it",
        "Statistics",
    ]
    unfold(tab)
    assert_fits(tab)
    assert_accessible(tab)


def test_hostile_text_stays_text_and_breaks_no_layout(tmp_path, visit):
    name = HOSTILE[:50].replace("/", "")
    store = whole_study(name, models=[HOSTILE], habit=HOSTILE, text=HOSTILE).save(tmp_path / "study")
    audit = audited(tmp_path, customer=HOSTILE[:90], extra=f"\n{HOSTILE}")
    for path in (write_report(store, out=tmp_path / "report.html"), audit):
        tab = visit(path, 390)
        for _ in range(2):
            unfold(tab)
            assert tab.locator("script, img, [onerror], a:not([href^='#'])").count() == 0
            assert HOSTILE in tab.locator("main").inner_text()
            assert_fits(tab)
            if not tab.locator("a.line:visible").count():
                break
            tab.locator("#figure-3 a.line").first.click()
