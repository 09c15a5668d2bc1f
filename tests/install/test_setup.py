import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ssm_local.api import resources
from ssm_local.core.errors import SsmError
from ssm_local.core.progress import silent
from ssm_local.install import fetch, parts
from ssm_local.install.setup import BUILDERS, set_up
from ssm_local.install.sources import Source

CONTENT = b"weights" * 1000


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SSM_LOCAL_HOME", str(tmp_path))
    return tmp_path


@pytest.fixture
def hub(home, monkeypatch):
    """A model hub on loopback that serves one file. Yields the headers of each request."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.headers)
            self.send_response(200 if self.path.endswith("model.bin") else 404)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.send_header("ETag", '"abc"')
            self.send_header("X-Repo-Commit", "0" * 40)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(CONTENT)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(home / "hub"))
        monkeypatch.setenv("HF_TOKEN", "secret")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield requests
        server.shutdown()


def pin(monkeypatch, content, file="model.bin"):
    pinned = Source("tiny", {file: hashlib.sha256(content).hexdigest()}, "owner/tiny", "main")
    monkeypatch.setattr(fetch, "source", lambda name: pinned)


def test_a_download_reports_progress_sends_no_token_and_happens_once(hub, monkeypatch):
    pin(monkeypatch, CONTENT)
    reports = []
    assert (fetch.fetch("tiny", lambda *report: reports.append(report)) / "model.bin").read_bytes() == CONTENT
    assert reports[-1] == ("Downloading owner/tiny", len(CONTENT), len(CONTENT))
    assert not any("Authorization" in headers for headers in hub)
    hub.clear()
    fetch.fetch("tiny", silent)
    assert not hub


def test_a_download_with_another_hash_is_refused(hub, monkeypatch):
    pin(monkeypatch, b"something else")
    with pytest.raises(SsmError, match="pinned hash"):
        fetch.fetch("tiny", silent)


def test_a_failed_download_is_a_clear_error(hub, monkeypatch):
    pin(monkeypatch, CONTENT, "absent.bin")
    with pytest.raises(SsmError, match=r"Cannot download owner/tiny: .*file"):
        fetch.fetch("tiny", silent)


@pytest.fixture
def part(home, monkeypatch):
    """A part whose build writes one file, then reports progress."""

    def build(folder, progress):
        (folder / "file").write_text("built")
        progress("Building", 1, 1)

    monkeypatch.setitem(BUILDERS, tiny := parts.Part("tiny", 1, ()), build)
    return tiny


def test_set_up_survives_an_interruption(part):
    def interrupt(step, done, total):
        if step == "Building":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        set_up([part], interrupt)
    with pytest.raises(SsmError, match="ssm-local setup"):
        part.require()
    set_up([part], silent)
    assert (part.require() / "file").read_text() == "built"


def test_set_up_rebuilds_only_what_is_damaged_and_clears_what_is_stale(part):
    steps = []
    (parts.runtime_folder() / "tiny-older").mkdir(parents=True)
    set_up([part], silent)
    set_up([part], lambda step, *_: steps.append(step))
    assert "Building" not in steps
    (part.folder / "file").write_text("bit rot")
    set_up([part], silent)
    assert (part.folder / "file").read_text() == "built"
    assert list(parts.runtime_folder().iterdir()) == [part.folder]


def test_a_missing_extra_names_the_ways_to_get_it():
    with pytest.raises(SsmError, match=r"pip install '\.\[train\]'.*bundle --training"):
        resources.require_extra("train", "no_such_package")
