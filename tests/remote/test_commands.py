"""`errands env` and `errands cache`, as a user runs them."""

import itertools
import json
import os
import signal
import subprocess

import pytest

from envs.protocol import Verdict
from envs.remote import connection, wire
from envs.remote.session import Session
from envs.remote.verify import service_problems
from tests.remote.services import ERRANDS, SHELF, is_running, report, until, unused_port
from tests.remote.toy import ask


def errands(*arguments, status=0):
    done = subprocess.run([*ERRANDS, *map(str, arguments)], capture_output=True, text=True, timeout=120)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_one_command_starts_a_cache_with_workers_and_stops_them_all(services):
    cache = services.spawn("cache", "serve", "--workers", 2, "--store", services.store, "--port", 0, "--recheck", 0)
    assert "keeps the contract" in errands("env", "verify", cache.address)
    shown = errands("cache", "stats", "--address", cache.address)
    assert shown.count("in service") == 2 and "time saved" in shown
    children, counts = cache.children(), report(cache.address).counts
    cache.close()
    assert cache.process.returncode == 0 and len(children) >= 2
    until(lambda: not any(map(is_running, children)), 10)
    figures = json.loads(errands("cache", "stats", "--store", services.store, "--json"))
    assert figures["hits"] == counts.hits > figures["misses"] == counts.misses > 0 and f"{counts.hits:,} (" in shown


@pytest.mark.slow
def test_a_killed_worker_is_replaced_and_a_killed_cache_leaves_no_worker_and_loses_no_entry(services):
    arguments = ["cache", "serve", "--store", services.store, "--port", unused_port()]
    cache = services.spawn(*arguments, "--workers", 1, "--env", SHELF)
    learner = services.learner(cache)
    ask(learner, "a")
    os.kill(int(subprocess.check_output(["pgrep", "-P", str(cache.process.pid), "-f", "spawn_main"])), signal.SIGKILL)
    assert ask(learner, "abb") == Verdict(2, "b is already there")
    children = cache.children()
    cache.kill()
    until(lambda: not any(map(is_running, children)), 10)
    services.spawn(*arguments)
    assert ask(learner, "abb") == Verdict(2, "b is already there")


def test_an_environment_may_offer_itself_before_the_cache_is_up(services):
    port = unused_port()
    environment = services.spawn("env", "serve", SHELF, "--port", 0, "--join", f"127.0.0.1:{port}")
    until(lambda: "Cannot join the cache yet" in environment.log.read_text())
    assert ask(services.learner(services.cache(port=port)), "a") == Verdict()


def test_verify_names_what_an_agent_gets_wrong(services, shelf):
    address = services.host(shelf).address
    assert "keeps the contract" in errands("env", "verify", address, "--world", '"shelf"')
    shelf.noise = map(str, itertools.count())
    assert "- determinism: " in errands("env", "verify", address, status=1)


async def never_fails(self, request, answer=Session.__call__):
    result = await answer(self, request)
    return wire.Executed(None) if isinstance(request, wire.Execute) else result


@pytest.mark.parametrize(
    ("owner", "name", "fault", "message"),
    [
        (connection.hmac, "compare_digest", lambda *_: True, "token: a wrong token must be refused"),
        (Session, "__call__", never_fails, "steps: executing"),
    ],
)
def test_verify_finds_faults_on_the_wire(services, shelf, monkeypatch, owner, name, fault, message):
    monkeypatch.setattr(owner, name, fault)
    assert any(problem.startswith(message) for problem in service_problems(services.learner(services.host(shelf))))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("cache serve --host 0.0.0.0", "needs TLS"),
        ("cache serve --workers 2 --root {folder} --store {folder}/s --port 0", "properties_data.json"),
        ("cache serve --store {folder}/s --port {taken}", "Cannot listen on"),
        ("cache serve --root {folder}", "Add --workers"),
        ("cache stats --store {folder}/absent", "There is no store"),
        ("env serve househld", "Did you mean 'household'?"),
        ("env reset-service qemu", "takes --qmp"),
    ],
)
def test_mistakes_get_one_clear_message(services, shelf, arguments, message):
    taken = services.host(shelf).server.endpoint.address.port
    assert message in errands(*arguments.format(folder=services.folder, taken=taken).split(), status=2)
