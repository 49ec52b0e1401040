import threading
from datetime import UTC, date, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from caltrop_core.errors import CaltropError, InputError
from caltrop_core.versions.index import fetch_releases
from caltrop_core.versions.releases import Releases, check_claim, load_releases, merge, save_releases

PARTIAL = Releases("a", ("1.0", "2.1.3", "0.9-final-win"))
NEWEST = Releases("a", latest="2.10.0", as_of=date(2025, 1, 1))
COMPLETE = Releases("a", ("1.0", "2.1.3"), "2.1.3", complete=True, as_of=date(2020, 1, 1))


@pytest.mark.parametrize(
    ("version", "releases", "outcome"),
    [
        ("2.1", PARTIAL, "real"),
        ("1.0.0", PARTIAL, "real"),
        ("0.9", PARTIAL, "real"),
        ("99.0", PARTIAL, "unverified"),
        ("2.10", NEWEST, "real"),
        ("2.1", NEWEST, "unverified"),
        ("2.9", NEWEST, "unverified"),
        ("2.10.1", NEWEST, "false"),
        ("2.1.2", COMPLETE, "false"),
        ("2.1.3rc1", COMPLETE, "false"),
        ("soon", COMPLETE, "unverified"),
        ("1.0", None, "unverified"),
        ("2.5", merge(COMPLETE, NEWEST), "unverified"),
        ("3.0", merge(COMPLETE, NEWEST), "false"),
        ("1.5", merge(PARTIAL, COMPLETE), "false"),
        ("0.9", merge(PARTIAL, COMPLETE), "real"),
        ("4.0", merge(NEWEST, Releases("a", ("3.0",))), "unverified"),
    ],
)
def test_a_claim_is_false_only_when_the_list_proves_it(version, releases, outcome):
    assert check_claim(version, releases) == outcome


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz"])
def test_saved_lists_load_unchanged(tmp_path, name):
    save_releases([COMPLETE], tmp_path / name)
    assert load_releases([tmp_path / name]) == {"a": COMPLETE}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"name": "a"}\nnope', "line 2 is not JSON"),
        ("a.jsonl", '{"name": "a", "version": []}', "did you mean 'versions'"),
        ("a.jsonl.gz", "{}", "Cannot read"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        load_releases([tmp_path / name])


def test_the_public_partial_list_confirms_and_never_refutes(shared_data):
    known = load_releases((shared_data / "releases").glob("*.gz"))
    assert check_claim("1.10", known["boto3"]) == "real"
    assert {check_claim("999999999999.0", releases) for releases in known.values()} == {"unverified"}


class Index(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response({"/simple/foo-bar/": 200, "/simple/broken/": 500}.get(self.path, 404))
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        for file in ("foo_bar-1.9.tar.gz", "foo_bar-1.10-py3-none-any.whl", "foo_bar-1.10.tar.gz"):
            self.wfile.write(f'<a href="{file}">{file}</a>'.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def index_url(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Index) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://me:hunter2@127.0.0.1:{server.server_port}/simple/"
        server.shutdown()


def test_a_fetch_adds_complete_dated_lists_to_the_file(tmp_path, index_url, caplog):
    out = tmp_path / "releases.jsonl"
    save_releases([COMPLETE], out)
    fetch_releases(["Foo_Bar", "missing"], index_url=index_url, out=out)
    fetched = Releases("foo-bar", ("1.9", "1.10"), "1.10", complete=True, as_of=datetime.now(UTC).date())
    assert load_releases([out]) == {"a": COMPLETE, "foo-bar": fetched}
    assert "missing" in caplog.text


def test_a_failed_fetch_keeps_what_came_and_hides_the_password(tmp_path, index_url):
    with pytest.raises(CaltropError, match="HTTP 500") as failure:
        fetch_releases(["foo-bar", "broken"], index_url=index_url, out=tmp_path / "r.jsonl")
    assert "hunter2" not in str(failure.value)
    assert list(load_releases([tmp_path / "r.jsonl"])) == ["foo-bar"]


@pytest.mark.parametrize("name", ["../up", "missing"])
def test_a_fetch_of_no_real_package_is_bad_input(tmp_path, index_url, name):
    with pytest.raises(InputError):
        fetch_releases([name], index_url=index_url, out=tmp_path / "r.jsonl")
