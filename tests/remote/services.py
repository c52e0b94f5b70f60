"""Real services on loopback: on a thread of the test's process, or as `errands` commands."""

import asyncio
import json
import re
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import uvloop

from envs.remote import connect, wire
from envs.remote.access import Address, Endpoint, read_token
from envs.remote.caching.audit import Audit
from envs.remote.caching.service import Cache
from envs.remote.caching.stats import Report
from envs.remote.hosting import hosting
from envs.remote.link import call_once

ERRANDS = [sys.executable, "-m", "errands"]
SHELF = f"{Path(__file__).with_name('toy.py')}:Shelf"


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def loopback(port=0):
    return Endpoint(Address("127.0.0.1", port), read_token(None))


def report(address):
    return call_once(Endpoint.to_call(address, read_token(None)), wire.Stats(), Report, 30)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


class Threaded:
    """A service whose event loop has a thread. `context` yields its `Server`."""

    def __init__(self, context):
        self._loop, self._context = uvloop.new_event_loop(), context
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()
        try:
            self.server = self._await(context.__aenter__())
        except BaseException:
            self._end()
            raise
        self.address = str(self.server.endpoint.address)

    def close(self):
        if self._thread.is_alive():
            self._await(self._context.__aexit__(None, None, None))
            self._end()

    def _await(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(90)

    def _end(self):
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


class Spawned:
    """An `errands` service in a process of its own."""

    def __init__(self, arguments, log):
        self.arguments, self.log = list(map(str, arguments)), log
        with log.open("w") as output:
            self.process = subprocess.Popen([*ERRANDS, *self.arguments], stdin=subprocess.DEVNULL, stderr=output)

    @property
    def address(self):
        """Waits until it listens."""

        def announced():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"is listening on (\S+)\n", self.log.read_text())

        return until(announced, 120)[1]

    def children(self):
        found = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True, text=True)
        return list(map(int, found.stdout.split()))

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.kill()


class Raw:
    """A connection that sends any bytes."""

    def __init__(self, address, greet=True):
        self.socket = socket.create_connection(Address.parse(address), 30)
        self.lines = self.socket.makefile("rb")
        if greet:
            assert self.ask(op="hello", version=1, token=read_token(None))["result"]["version"] == 1

    def send(self, data):
        self.socket.sendall(data)
        return self.receive()

    def receive(self):
        return json.loads(self.lines.readline())

    def ask(self, **request):
        return self.send(json.dumps(request).encode() + b"\n")

    def close(self):
        self.lines.close()
        self.socket.close()


class Services(ExitStack):
    """Starts things, and stops them all at the end."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.store = folder, folder / "store.sqlite"
        self._spawned = 0

    def own(self, thing):
        return self.enter_context(closing(thing))

    def host(self, environment, port=0):
        return self.own(Threaded(hosting(environment, loopback(port))))

    def cache(self, *environments, audit=None, port=0, **settings):
        """Over addresses, or environments that it first hosts. It re-checks nothing unless told to."""
        addresses = [one if isinstance(one, str) else self.host(one).address for one in environments]
        cache = Cache(loopback(port), self.store, environments=addresses, audit=audit or Audit(0), **settings)
        return self.own(Threaded(cache.running()))

    def spawn(self, *arguments):
        self._spawned += 1
        return self.own(Spawned(arguments, self.folder / f"service-{self._spawned}.log"))

    def learner(self, service, patience=20.0):
        return self.own(connect(service.address, patience=patience))

    def raw(self, service, greet=True):
        return self.own(Raw(service.address, greet))

    def later(self, function, *arguments, **keywords):
        """A future for a call on another thread."""
        thread = ThreadPoolExecutor(1)
        self.callback(thread.shutdown, wait=False)
        return thread.submit(function, *arguments, **keywords)
