"""An environment behind the protocol, as its client and as a plain socket see it."""

import json
import random
import re
import time
from pathlib import Path

import pytest

from envs.client import Client
from envs.commands import Command
from envs.errors import EnvironmentFailure, InputError
from envs.household import Household
from envs.limits import MAX_BATCH_PROGRAMS, MAX_MESSAGE_BYTES
from envs.protocol import Verdict, World
from envs.remote import connect, wire
from envs.remote.access import read_token
from errands.cli.check import STARTER_ROOT
from tests.envs.flat import program, world
from tests.remote.services import unused_port
from tests.remote.toy import WORLD, Shelf, ask, puts

COMMANDS = program("walk fridge, open fridge, close fridge, find milk, grab milk, walk cup:2, jump")


@pytest.fixture(params=["environment", "cache"])
def serve(request, services):
    """Whatever holds for an environment holds for a cache in front of it."""
    return services.host if request.param == "environment" else services.cache


def test_remote_equals_local(serve, services, household):
    local, remote, chance = household(), services.learner(serve(household())), random.Random(0)
    assert remote.info == local.info and list(remote.info.grammar.arities) == list(local.info.grammar.arities)
    assert remote.open_world(world()) == local.open_world(world())
    worlds = [world(), world({"open": ["fridge", 1]}), local.open_world(world())]
    for _ in range(200):
        place, prefix = chance.choice(worlds), tuple(chance.choices(COMMANDS, k=chance.randrange(4)))
        query = (place, prefix, chance.choices(COMMANDS, k=chance.randrange(4)))
        details = {"changes": chance.random() < 0.3, "observation": chance.random() < 0.3}
        assert remote.check(*query, **details) == local.check(*query, **details)
        gap = (place, (*prefix, COMMANDS[1]), len(prefix))
        assert remote.enablers(*gap) == local.enablers(*gap)
    remote.close()
    with pytest.raises(InputError, match="has no scene 'attic'"):
        remote.validate(World.of({"scene": "attic"}))


@pytest.mark.parametrize("cache_size", [0, 1000])
def test_a_client_sends_its_distinct_misses_in_one_request(services, household, monkeypatch, cache_size):
    remote, chance = services.learner(services.host(household())), random.Random(1)
    programs = [tuple(chance.choices(COMMANDS, k=chance.randrange(1, 4))) for _ in range(100)] + [()]
    client, sent, call = Client(remote, cache_size), [], remote.link.call
    monkeypatch.setattr(remote.link, "call", lambda request, shape: sent.append(request) or call(request, shape))
    expected = Client(household()).run([world()] * 101, programs, changes=True)
    assert client.run([world()] * 101, programs, changes=True) == expected
    assert client.run([world()] * 101, programs, changes=True) == expected
    batches = [len(request.checks) for request in sent if isinstance(request, wire.Batch)]
    assert batches == [len(set(programs)) - 1] * (1 if cache_size else 2)
    assert (client.stats.checks, client.stats.hits) == (200, 200 - sum(batches))


def test_batches_past_the_limits_are_split(services, household):
    local, remote = household(), services.learner(services.host(household()))
    many = COMMANDS[:3] * (MAX_BATCH_PROGRAMS // 2)
    assert remote.check(world(), (), many) == local.check(world(), (), many)
    heavy = [World.of(letter * (MAX_MESSAGE_BYTES // 2)) for letter in "ab"]
    assert Client(services.learner(services.cache(Shelf()))).run(heavy, [puts("a")] * 2) == [Verdict()] * 2
    with pytest.raises(InputError, match="the limit is 16,000,000"):
        remote.check(world(), (), [Command("walk", ("a" * MAX_MESSAGE_BYTES,))])
    with pytest.raises(InputError, match="1,001 commands"):
        remote.check(world(), COMMANDS[:1] * 1000, COMMANDS[:1])


def test_each_connection_has_its_own_place(serve, services, shelf):
    service = serve(shelf)
    first, second = services.raw(service), services.raw(service)
    assert "'reset' first" in first.ask(op="execute", command=["put", ["a"]])["error"]["message"]
    for raw in (first, second):
        assert raw.ask(op="reset", world="shelf", id=7) == {"id": 7, "result": None}
    assert first.ask(op="observe", observation=True)["result"] == {"observation": ""}
    reasons = [
        raw.ask(op="execute", command=["put", [name]])["result"]["reason"]
        for raw, name in ((first, "a"), (second, "b"), (first, "b"), (second, "b"))
    ]
    assert reasons == [None, None, None, "b is already there"]
    assert [raw.ask(op="observe", observation=True)["result"]["observation"] for raw in (first, second)] == ["ab", "b"]
    assert "does not offer changes" in first.ask(op="observe", changes=True)["error"]["message"]


def test_a_stepped_environment_gets_no_more_steps_over_the_wire(services, shelf):
    remote = services.learner(services.host(shelf))
    verdicts = Client(remote).run([WORLD] * 4, list(map(puts, ["abc", "b", "a", "abcc"])))
    assert [verdict.fail_index for verdict in verdicts] == [None, None, None, 3]
    assert shelf.steps == "|abcc|b"


@pytest.mark.parametrize(
    "line",
    [
        *(b"{", b"[1]", b"\xff\xfe", b'{"op": "\xff"}'),
        *(b'{"op": "fly"}', b'{"op": "reset"}', b'{"op": "info", "wrld": 1}'),
        pytest.param(b'{"op": "reset", "world": ' + b"[" * 200_000, id="deep"),
    ],
)
def test_a_malformed_line_is_refused_and_the_connection_goes_on(services, shelf, line):
    raw = services.raw(services.host(shelf))
    assert raw.send(line + b"\n")["error"]["kind"] == "malformed"
    assert raw.ask(op="info")["result"]["name"] == "Shelf"


def test_oversized_and_stalled_requests_are_refused_and_the_service_goes_on(serve, services, shelf):
    service = serve(shelf)
    idle = services.raw(service)
    assert services.raw(service).send(b"x" * (MAX_MESSAGE_BYTES + 200_000))["error"]["kind"] == "too_large"
    assert "4,096 bytes" in services.raw(service, greet=False).send(b"x" * 100_000)["error"]["message"]
    checks = [{"world": 1, "prefix": [], "candidates": [["put", ["a"]]] * (MAX_BATCH_PROGRAMS + 1)}]
    assert idle.ask(op="batch", checks=checks)["error"]["kind"] == "too_large"
    slow = services.raw(service)
    service.server.stall_seconds = 0.2
    silent = services.raw(service, greet=False)
    assert "stalled for 0.2 s" in slow.send(b'{"op": "in')["error"]["message"]
    assert "stalled for 0.2 s" in silent.receive()["error"]["message"]
    assert slow.lines.read() == silent.lines.read() == b""
    assert idle.ask(op="info")["result"]["name"] == "Shelf"


def test_connections_past_the_limit_wait_their_turn(services, shelf):
    service = services.host(shelf)
    service.server.most_connections = 1
    first = services.raw(service)
    with pytest.raises(EnvironmentFailure, match="already has"):
        ask(services.learner(service, patience=0), "a")
    first.close()
    assert ask(services.learner(service), "a") == Verdict()


def test_errors_keep_their_kind_and_are_not_stored(serve, services, shelf):
    learner = services.learner(serve(shelf))
    with pytest.raises(InputError, match="no such place"):
        ask(learner, "a", World.of("nowhere"))
    shelf.broken = True
    with pytest.raises(EnvironmentFailure, match="the shelf fell down"):
        ask(learner, "a")
    shelf.broken = False
    assert ask(learner, "a") == Verdict()


@pytest.mark.parametrize("verdicts", [[], [Verdict(5, "far")] * 2, [Verdict(0, "early"), Verdict()]])
def test_verdicts_that_cannot_be_true_are_a_failure(serve, services, household, monkeypatch, verdicts):
    monkeypatch.setattr(Household, "check", lambda *arguments, **details: verdicts)
    with pytest.raises(EnvironmentFailure, match="do not fit"):
        services.learner(serve(household())).check(world(), COMMANDS[:1], COMMANDS[:2])


def test_a_learner_outlasts_a_restart_but_not_a_change_of_environment(services):
    port = unused_port()
    service = services.host(Shelf(), port)
    learner = services.learner(service)
    ask(learner, "a")
    service.close()
    answer = services.later(ask, learner, "ab", observation=True)
    service = services.host(Shelf(), port)
    assert answer.result(30).observation == "ab"
    service.close()
    services.host(type("Newer", (Shelf,), {"fingerprint": "shelf 2"})(), port)
    for _ in range(2):
        with pytest.raises(EnvironmentFailure, match="fingerprint was shelf 1 and is shelf 2"):
            ask(learner, "abc")


def test_patience_ends_with_a_clear_error():
    address, started = f"127.0.0.1:{unused_port()}", time.monotonic()
    with pytest.raises(EnvironmentFailure, match=f"Gave up on {address} after 0.3 s: Connection refused"):
        connect(address, patience=0.3).validate(WORLD)
    assert time.monotonic() - started >= 0.3


def test_the_documented_conversation_is_what_happens(services):
    page = (Path(__file__).parents[2] / "docs/protocol.md").read_text()
    turns = re.findall(r"^> (.*)\n< (.*)$", page, re.MULTILINE)
    raw = services.raw(services.host(Household(STARTER_ROOT)), greet=False)
    assert len(turns) >= 8
    for request, reply in turns:
        assert raw.send(request.replace("TOKEN", read_token(None)).encode() + b"\n") == json.loads(reply)


def test_a_frozen_service_uses_up_the_patience_but_one_that_reports_progress_does_not(services, shelf, monkeypatch):
    monkeypatch.setattr("envs.remote.server._HEARTBEAT_SECONDS", 0.02)
    host = services.host(shelf)
    direct, cached = (services.learner(service, patience=0.3) for service in (host, services.cache(host.address)))
    direct.link.timeout = cached.link.timeout = 0.6
    assert direct.info
    answer = services.later(ask, cached, "*")
    assert shelf.waiting.wait(30)
    with pytest.raises(EnvironmentFailure, match=r"after 0\.3 s: no answer for 0\.6 s"):
        ask(direct, "a")
    shelf.gate.set()
    assert answer.result(30) == Verdict()
