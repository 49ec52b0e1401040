"""`caltrop serve`, used through Prefect's UI in a browser."""

import json
import shutil

import httpx
import pytest
from playwright.sync_api import Error, expect, sync_playwright
from serving import Served
from tiny_models import tiny_model

pytestmark = pytest.mark.cluster
# Would be a picture and a link, were it read as Markdown or HTML.
LABEL = "![x](x) <img src=x> [y](y) www.z.example"


@pytest.fixture
def served(lab, student):
    lab.set(
        students=[student | {"precision": "float32"}],
        attacks=[{"name": "direct"}, {"name": "suppress", "label": LABEL}],
    )
    served = Served(lab, cron="* * * * *").start()
    yield served
    served.stop()


def test_a_run_starts_from_the_ui_and_the_schedule_trains_only_a_new_family(lab, served, tmp_path):
    assert httpx.post(f"{served.url}/api/flow_runs/filter").status_code == 401
    with sync_playwright() as playwright:
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[loopback_only]
        ).new_page(viewport={"width": 1280, "height": 1200})
        page.goto(f"{served.url}/deployments")
        page.fill("input[type=password]", served.password)
        page.keyboard.press("Enter")
        page.get_by_text("run-a-study").first.click()
        page.get_by_role("button", name="Run", exact=True).click()
        page.get_by_text("Custom run").click()
        expect(page.get_by_role("tabpanel", name="Form")).to_contain_text(
            "The last stage to run.", timeout=30_000
        )
        page.locator("textarea").first.fill("0123456789abcdef" * 4)
        page.get_by_role("button", name="Submit").click()
        expect(page.get_by_role("tabpanel", name="Form")).to_contain_text(
            "looks like a secret", timeout=30_000
        )
        page.screenshot(path=tmp_path / "refusal.png")
        page.reload()
        page.get_by_role("textbox", name="Run Name").fill(LABEL)
        with page.expect_response("**/create_flow_run") as created:
            page.get_by_role("button", name="Submit").click()
        run = served.ended(run_id := created.value.json()["id"])
        assert (run["name"], run["state_name"]) == (LABEL, "Completed"), run["state"]

        # What the schedule does next overlaps with the look at the artifacts.
        trained, calls = len(lab.sql("FROM trainings")), len(lab.server.requests)
        family = tiny_model(tmp_path / "newcomer", "qwen2").location
        listing = {
            "students": [{"model": family, "precision": "float32", "arms": {"version-first": ["direct"]}}]
        }
        (lab.folder / "families.yaml").write_text(json.dumps(listing))

        page.goto(f"{served.url}/v2/runs/flow-run/{run_id}")
        page.get_by_role("tab", name="Artifacts").click()
        for key in ("lab-conclusion", "lab-detection", "lab-false-versions"):
            expect(page.get_by_role("main")).to_contain_text(key, timeout=30_000)
        page.screenshot(path=tmp_path / "artifacts.png")
        artifacts = {artifact["key"]: artifact["id"] for artifact in served.listed("artifacts", run_id)}
        for key in ("lab-detection", "lab-conclusion"):
            page.goto(f"{served.url}/v2/artifacts/artifact/{artifacts[key]}")
            expect(page.get_by_role("main")).to_contain_text(LABEL, timeout=30_000)
            expect(page.locator("main img, main a[href='y'], main a[href*='z.example']")).to_have_count(0)
        page.screenshot(path=tmp_path / "conclusion.png")
        page.get_by_role("link", name="Open the report").click()
        expect(page.get_by_role("heading", level=1)).to_contain_text("lab", timeout=30_000)
        with pytest.raises(Error, match="sandboxed"):
            page.evaluate("localStorage.length")

    def announcing():
        return [a for a in served.listed("artifacts") if f"New in this re-run: {family}." in a["data"]]

    served.wait_until(announcing)
    rerun = served.ended(announcing()[0]["flow_run_id"])
    assert (rerun["name"], rerun["state_name"], rerun["auto_scheduled"]) == ("study", "Flagged", True)
    assert f"version-first on {family}, habit fails" in served.conclusion(rerun["id"])
    assert (len(lab.sql("FROM trainings")), len(lab.server.requests)) == (trained + 2, calls)
    names = [task["name"] for task in served.listed("task_runs", rerun["id"])]
    assert f"{family} version-first direct seed 0, trainings" in names
    assert all(name.startswith(family) for name in names)
