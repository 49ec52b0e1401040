"""`caltrop serve` in a process of its own, and Prefect's API as the UI uses it."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import httpx
from runs import free_port, wait_until

FINAL = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")
STUDY, AUDIT, RERUN = "study/run-a-study", "audit/audit-a-suspect", "families/rerun-on-new-families"


class Patient(httpx.HTTPTransport):
    """Prefect answers 503 while its database is busy, and its own client then asks again."""

    def handle_request(self, request):
        for _ in range(20):
            if (response := super().handle_request(request)).status_code != 503:
                break
            response.read()
            time.sleep(0.5)
        return response


class Served:
    def __init__(self, lab, *, cron="0 0 29 2 *"):
        self.lab, self.cron, self.process, self.log = lab, cron, None, lab.folder / "serve.log"
        (lab.folder / "families.yaml").write_text("students: []")

    def start(self):
        if self.process and self.process.poll() is None:
            return self
        options = ["--study", self.lab.path, "--families", "families.yaml", "--cron", self.cron, "--json"]
        places = ["--store", self.lab.store.folder, "--port", str(free_port())]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "caltrop_cli", "serve", *options, *places],
                cwd=self.lab.folder,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        ready = self.process.stdout.readline()
        assert ready, self.log.read_text()
        self.url = json.loads(ready)["url"]
        self.password = (self.lab.store.folder / "prefect/password").read_text()
        auth = tuple(self.password.split(":"))
        self.api = httpx.Client(base_url=f"{self.url}/api", auth=auth, timeout=120, transport=Patient())
        return self

    def stop(self, how=signal.SIGINT):
        """Signals the whole group, as a terminal does. Returns the exit status."""
        if self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, how)
        return self.process.wait(200)

    def wait_until(self, condition):
        wait_until(condition, self.process, 400)

    def submit(self, deployment, name=None, **parameters):
        found = self.api.get(f"/deployments/name/{deployment}").json()["id"]
        body = {"parameters": parameters} | ({"name": name} if name else {})
        return self.api.post(f"/deployments/{found}/create_flow_run", json=body)

    def run(self, deployment, name=None, **parameters):
        return self.submit(deployment, name, **parameters).raise_for_status().json()["id"]

    def read(self, run):
        return self.api.get(f"/flow_runs/{run}").json()

    def ended(self, run):
        self.wait_until(lambda: self.read(run)["state_type"] in FINAL)
        return self.read(run)

    def cancel(self, run):
        self.api.post(
            f"/flow_runs/{run}/set_state", json={"state": {"type": "CANCELLING"}}
        ).raise_for_status()

    def listed(self, what, run=None):
        return [
            row for row in self.api.post(f"/{what}/filter").json() if run in (None, row.get("flow_run_id"))
        ]

    def conclusion(self, run):
        [page] = [each["data"] for each in self.listed("artifacts", run) if each["type"] == "markdown"]
        return page
