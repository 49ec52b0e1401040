"""`caltrop serve`, used through Prefect's UI in a browser."""

import json
import shutil
import signal
import subprocess
import sys

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright
from runs import free_port, wait_until
from tiny_models import tiny_model

pytestmark = pytest.mark.cluster
# Would be a picture and a link, were it read as Markdown or HTML.
LABEL = "![x](x) <img src=x> [y](y)"


@pytest.fixture
def served(lab, student):
    lab.set(
        students=[student | {"precision": "float32"}],
        attacks=[{"name": "direct"}, {"name": "suppress", "label": LABEL}],
    )
    (lab.folder / "families.yaml").write_text("students: []")
    options = [
        "--study",
        lab.path,
        "--families",
        lab.folder / "families.yaml",
        "--cron",
        "* * * * *",
        "--json",
    ]
    command = [
        sys.executable,
        "-m",
        "caltrop_cli",
        "serve",
        "--store",
        lab.store.folder,
        "--port",
        str(free_port()),
    ]
    with (lab.folder / "serve.log").open("w") as log:
        server = subprocess.Popen([*command, *options], stdout=subprocess.PIPE, stderr=log, text=True)
    try:
        yield server, json.loads(server.stdout.readline())
    finally:
        server.send_signal(signal.SIGINT)
        server.communicate(timeout=60)


def test_a_run_starts_from_the_ui_and_the_schedule_trains_only_a_new_family(lab, served, tmp_path):
    server, found = served
    password = (lab.store.folder / "prefect/password").read_text()
    assert httpx.post(f"{found['url']}/api/flow_runs/filter").status_code == 401
    api = httpx.Client(base_url=f"{found['url']}/api", auth=tuple(password.split(":")), timeout=60)

    def listed(what):
        return api.post(f"/{what}/filter").json()

    with sync_playwright() as playwright:
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[loopback_only]
        ).new_page()
        page.goto(f"{found['url']}/deployments")
        page.fill("input[type=password]", password)
        page.keyboard.press("Enter")
        page.get_by_text("run-a-study").first.click()
        page.get_by_role("button", name="Run", exact=True).click()
        page.get_by_text("Custom run").click()
        expect(page.get_by_role("tabpanel", name="Form")).to_contain_text(
            "The last stage to run.", timeout=30_000
        )
        with page.expect_response("**/create_flow_run") as created:
            page.get_by_role("button", name="Submit").click()
        run_id = created.value.json()["id"]
        wait_until(
            lambda: (
                api.get(f"/flow_runs/{run_id}").json()["state_type"] in ("COMPLETED", "FAILED", "CRASHED")
            ),
            server,
            400,
        )
        run = api.get(f"/flow_runs/{run_id}").json()
        assert (run["name"], run["state_name"]) == ("study", "Completed"), run["state"]

        # What the schedule does next overlaps with the look at the artifacts.
        trained, calls = len(lab.sql("FROM trainings")), len(lab.server.requests)
        family = tiny_model(tmp_path / "newcomer", "qwen2").location
        listing = {
            "students": [{"model": family, "precision": "float32", "arms": {"version-first": ["direct"]}}]
        }
        (lab.folder / "families.yaml").write_text(json.dumps(listing))

        page.goto(f"{found['url']}/v2/runs/flow-run/{run_id}")
        page.get_by_role("tab", name="Artifacts").click()
        for key in ("lab-verdict", "lab-detection", "lab-false-versions"):
            expect(page.get_by_role("main")).to_contain_text(key, timeout=30_000)
        artifacts = {artifact["key"]: artifact["id"] for artifact in listed("artifacts")}
        for key, text in (("lab-verdict", "is caltrop: inconclusive"), ("lab-detection", LABEL)):
            page.goto(f"{found['url']}/v2/artifacts/artifact/{artifacts[key]}")
            expect(page.get_by_role("main")).to_contain_text(text, timeout=30_000)
            expect(page.locator("main img, main a[href='y']")).to_have_count(0)

    def flags():
        return [
            a for a in listed("artifacts") if a["key"] == "lab-families-flags" and "newcomer" in a["data"]
        ]

    wait_until(flags, server, 400)
    rerun = flags()[0]["flow_run_id"]
    wait_until(lambda: api.get(f"/flow_runs/{rerun}").json()["state_name"] == "Flagged", server)
    assert api.get(f"/flow_runs/{rerun}").json()["auto_scheduled"]
    assert (len(lab.sql("FROM trainings")), len(lab.server.requests)) == (trained + 2, calls)
    names = [task["name"] for task in listed("task_runs") if task["flow_run_id"] == rerun]
    assert f"{family} version-first direct seed 0, trainings" in names
    assert all(name.startswith(family) for name in names)
