"""A cache for each test, a stand-in environment, and a web server on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from envs.errors import InputError
from envs.household.grammar import GRAMMAR


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ERRANDS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def environment():
    """The household's grammar, and any world outside scene 99."""

    def validate(world):
        if world.value["scene"] == 99:
            raise InputError("there is no scene 99")

    return SimpleNamespace(info=SimpleNamespace(grammar=GRAMMAR), validate=validate)


@pytest.fixture
def server():
    """Serves `files` by path and lists `requests`. It hangs up `short_by` bytes before the end of a file."""
    state = SimpleNamespace(files={}, requests=[], short_by=0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append(self.path)
            if self.path not in state.files:
                return self.send_error(404)
            body = state.files[self.path]
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) - state.short_by])

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        state.url = f"http://127.0.0.1:{http.server_port}"
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield state
        http.shutdown()
