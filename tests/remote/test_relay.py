"""The relay and the reset service."""

import asyncio
import json
import os
import signal
import socket
import sys
import threading

import pytest

from envs.errors import EnvironmentFailure, InputError
from envs.protocol import Verdict
from envs.remote import wire
from envs.remote.access import Address
from envs.remote.link import call_once
from envs.remote.relay import Relay
from envs.remote.resetting.programs import RestartProcess, RunCommand
from envs.remote.resetting.qemu import QemuSnapshot
from envs.remote.resetting.service import resetting
from tests.remote.services import ERRANDS, SHELF, Threaded, is_running, loopback, until, unused_port
from tests.remote.toy import ask

INFO = {"name": "serial", "fingerprint": "1", "capabilities": ["observations"], "grammar": {}, "catalogue": []}


def reset_service(services, driver, timeout=30):
    return services.own(Threaded(resetting(driver, loopback(), timeout))).server.endpoint


class SerialAgent:
    """As on a serial line, what it said before a restore is still arriving after it."""

    def __init__(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.restores, self.said = 0, []
        threading.Thread(target=self._serve, daemon=True).start()

    async def restore(self):
        self.restores += 1

    async def close(self):
        self.listener.close()

    def _serve(self):
        for _ in range(3):
            connection, stale = self.listener.accept()[0], "".join(self.said)
            with connection, connection.makefile("rw") as stream:
                stream.write('lt": "half a line"}\n')
                for request in map(json.loads, filter(str.strip, iter(stream.readline, ""))):
                    results = {"hello": {"version": 1}, "info": INFO, "execute": {"reason": None}}
                    result = results.get(request["op"], {"observation": f"after restore {self.restores}"})
                    self.said.append(json.dumps({"id": request["id"], "result": result}) + "\n")
                    print(stale, self.said[-1], sep="", end="", file=stream, flush=True)


def test_a_reply_from_before_a_reset_is_never_taken_for_one_after_it(services):
    agent = SerialAgent()
    relay = Relay(loopback(agent.listener.getsockname()[1]), reset_service(services, agent), 10, 10)
    learner = services.learner(services.host(relay))
    seen = [ask(learner, names, observation=True).observation for names in ("a", "ab", "b", "c")]
    assert seen == ["after restore 1", "after restore 1", "after restore 2", "after restore 3"]


@pytest.mark.slow
def test_the_learners_connection_outlives_resets_and_the_death_of_the_agent(services):
    port = unused_port()
    resets = services.spawn(
        "env", "reset-service", "process", "--port=0", "--", *ERRANDS, "env", "serve", SHELF, f"--port={port}"
    )
    relay = services.spawn("env", "relay", f"--agent=127.0.0.1:{port}", f"--reset-service={resets.address}", "--port=0")
    learner, agents = services.learner(relay, patience=0), []
    learner.link.timeout = 60
    for names in ("a", "ab", "b"):
        assert ask(learner, names, observation=True) == Verdict(observation=names)
        agents += resets.children()
    assert agents[0] == agents[1] != agents[2] and not is_running(agents[0])
    os.kill(agents[2], signal.SIGKILL)
    assert ask(learner, "bc", observation=True) == Verdict(observation="bc")
    (last,) = resets.children()
    resets.close()
    assert not is_running(last)


def test_a_failed_restore_is_reported_and_nothing_runs_in_the_old_state(services, shelf, tmp_path):
    script = "import os, sys; sys.exit('no such snapshot' if os.path.exists(sys.argv[1]) else 0)"
    flag = tmp_path / "a name; with $shell characters"
    resets = reset_service(services, RunCommand([sys.executable, "-c", script, str(flag)]))
    relay = Relay(services.host(shelf).server.endpoint, resets, 0.1, 30)
    learner = services.learner(services.host(relay), patience=0.1)
    assert ask(learner, "a") == Verdict()
    flag.touch()
    with pytest.raises(EnvironmentFailure, match=r"the restore failed: .* status 1: no such snapshot"):
        ask(learner, "b")
    assert shelf.steps == "|a"
    flag.unlink()
    assert ask(learner, "b") == Verdict()


def test_a_command_that_takes_too_long_is_ended_with_its_children(services, tmp_path):
    pid = tmp_path / "pid"
    resets = reset_service(services, RunCommand(["sh", "-c", 'sleep 60 & echo $! > "$0"; wait', str(pid)]), timeout=0.5)
    with pytest.raises(EnvironmentFailure, match=r"took over 0\.5 s"):
        call_once(resets, wire.Restore())
    until(lambda: not is_running(int(pid.read_text())), 10)
    with pytest.raises(InputError, match="only 'restore'"):
        call_once(resets, wire.Info())


def test_drivers_refuse_bad_settings(tmp_path):
    monitor = Address(str(tmp_path / "qmp"), None)
    with pytest.raises(InputError, match="no program 'no-such-program'"):
        RestartProcess(["no-such-program"])
    with pytest.raises(InputError, match="snapshot's name"):
        QemuSnapshot(monitor, "ready\nquit")
    with pytest.raises(InputError, match="on loopback"):
        QemuSnapshot(Address("192.0.2.1", 4444), "ready")
    with pytest.raises(EnvironmentFailure, match="QEMU at unix:"):
        asyncio.run(QemuSnapshot(monitor, "ready").restore())
