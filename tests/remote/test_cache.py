"""What reaches the environments behind a cache."""

import itertools
import time

import pytest

from envs.client import Client
from envs.errors import EnvironmentFailure, InputError
from envs.household import Household
from envs.protocol import Verdict, World
from envs.remote import wire
from envs.remote.caching.audit import Audit
from envs.remote.caching.schedule import choose
from envs.remote.caching.store import read_report
from tests.envs.flat import program, world
from tests.remote.services import report, until, unused_port
from tests.remote.toy import WORLD, Shelf, ask, puts

Newer = type("Newer", (Shelf,), {"fingerprint": "shelf 2"})


def run(learner, *programs):
    return [
        verdict.fail_index for verdict in Client(learner, 0).run([WORLD] * len(programs), list(map(puts, programs)))
    ]


def states(cache):
    return [member.state for member in report(cache.address).environments]


def test_a_hit_touches_no_environment_even_after_a_restart(services, shelf):
    address = services.host(shelf).address
    for _ in range(2):
        cache = services.cache(address)
        learner = services.learner(cache)
        assert [run(learner, names)[0] for names in ("abb", "ab", "a", "abbc", "abb")] == [2, None, None, 2, 2]
        cache.close()
    counts = read_report(services.store).counts
    assert shelf.steps == "|abb" and (counts.hits, counts.misses, counts.resets, counts.commands) == (9, 1, 1, 3)
    assert counts.seconds_saved == pytest.approx(9 * counts.seconds) and counts.seconds > 0


def test_a_miss_goes_where_the_least_replay_is_needed(services):
    shelves = [Shelf(), Shelf()]
    learner = services.learner(services.cache(*shelves))
    for names in ("a", "b", "ac", "bd", "bdd", "bde", "acf", "g"):
        assert ask(learner, names, observation=True).observation == "".join(dict.fromkeys(names))
    assert sorted(shelf.steps for shelf in shelves) == ["|acf", "|bdde|g"]


def test_a_batch_is_ordered_so_that_it_needs_the_fewest_resets(services, shelf):
    learner = services.learner(services.cache(shelf))
    assert run(learner, "abc", "d", "ab", "dd", "a", "dde", "abcd") == [None, None, None, 1, None, 1, None]
    assert shelf.steps == "|abcd|dd"


@pytest.mark.parametrize(
    ("goals", "idle", "underway", "expected"),
    [
        (["abc"], ["a", "ab", "b"], [], (0, 1)),
        (["x", "abc"], ["ab"], [], (1, 0)),
        (["x"], ["a", None], [], (0, 1)),
        (["x"], ["a", "b"], [], (0, 0)),
        (["abc"], ["x"], ["ab"], None),
        (["abc", "y"], ["x"], ["ab"], (1, 0)),
    ],
)
def test_the_choice_of_miss_and_environment(goals, idle, underway, expected):
    goals, idle, underway = ([names and ("w", puts(names)) for names in part] for part in (goals, idle, underway))
    assert choose(goals, idle, underway) == expected


def test_identical_misses_run_once_and_hits_do_not_wait_for_them(services, shelf):
    spare = Shelf()
    spare.gate, spare.waiting = shelf.gate, shelf.waiting
    cache = services.cache(shelf, spare)
    quick = services.learner(cache)
    ask(quick, "b")
    slow = [services.later(ask, services.learner(cache), "a*") for _ in range(5)]
    until(lambda: report(cache.address).counts.shared == 4)
    assert shelf.waiting.wait(30) and ask(quick, "b") == ask(quick, "bc") == Verdict()
    assert not any(future.done() for future in slow)
    shelf.gate.set()
    assert [future.result(30) for future in slow] == [Verdict()] * 5
    assert sorted([shelf.steps, spare.steps]) == ["|a*", "|bc"]


def test_a_slow_miss_is_announced_and_work_for_a_learner_who_left_is_dropped(services, shelf, monkeypatch):
    monkeypatch.setattr("envs.remote.server._HEARTBEAT_SECONDS", 0.05)
    cache = services.cache(shelf)
    raw = services.raw(cache)
    checks = [{"world": "shelf", "prefix": [], "candidates": puts("*ab")}]
    assert raw.ask(op="batch", checks=checks, id=3) == {"id": 3, "working": True}
    raw.close()
    until(lambda: not cache.server._connections)
    shelf.gate.set()
    assert run(services.learner(cache), "c", "*") == [None, None] and shelf.steps == "|*|c"


def test_one_learners_bad_world_does_not_spoil_anothers_batch(services, household, shelf, monkeypatch):
    check = Household.check

    def held_up(self, *arguments, **details):
        shelf.waiting.set()
        assert shelf.gate.wait(60)
        return check(self, *arguments, **details)

    monkeypatch.setattr(Household, "check", held_up)
    cache = services.cache(household())
    queries = [(world(), "walk bed"), (World.of({"scene": "attic"}), "walk bed"), (world(), "walk table")]
    futures = []
    for place, text in queries:  # each twice, since a shared miss shows that the first has arrived
        futures += [services.later(services.learner(cache).check, place, (), program(text)) for _ in range(2)]
        until(lambda asked=futures: report(cache.address).counts.shared == len(asked) // 2)
    shelf.gate.set()
    assert futures[0].result(30) == futures[4].result(30) == [Verdict()]
    assert isinstance(futures[2].exception(30), InputError)


def test_environments_join_and_leave(services, shelf):
    cache = services.cache()
    learner = services.learner(cache)
    answer = services.later(ask, learner, "a")
    first = services.host(shelf)
    services.raw(cache).ask(op="join", address=first.address)
    assert answer.result(30) == Verdict()
    first.close()
    until(lambda: not states(cache))
    assert ask(learner, "a") == Verdict()
    with pytest.raises(EnvironmentFailure, match="no environment in service"):
        ask(services.learner(cache, patience=0.1), "b")
    services.raw(cache).ask(op="join", address=services.host(Shelf()).address)
    assert ask(learner, "ab", observation=True).observation == "ab"


def test_a_miss_moves_on_from_an_environment_that_hangs(services, shelf):
    cache, spare = services.cache(shelf, timeout=1.5), Shelf()
    spare.gate.set()
    answer = services.later(ask, services.learner(cache), "a*")
    assert shelf.waiting.wait(30)
    services.raw(cache).ask(op="join", address=services.host(spare).address)
    assert answer.result(30) == Verdict() and spare.steps == "|a*"


def test_a_program_that_keeps_losing_its_environment_is_an_error(services, shelf, monkeypatch):
    def crash(command):
        raise wire.Unavailable("it crashed")

    monkeypatch.setattr(shelf, "execute", crash)
    with pytest.raises(EnvironmentFailure, match="went wrong 3 times, and the last time: it crashed"):
        ask(services.learner(services.cache(shelf)), "a")


def test_fingerprints_never_mix(services, shelf, caplog):
    cache, newer = services.cache(shelf), Newer()
    ask(services.learner(cache), "a")
    services.raw(cache).ask(op="join", address=services.host(newer).address)
    until(lambda: "cannot join: its fingerprint is shelf 2" in caplog.text)
    cache.close()
    cache = services.cache()
    learner = services.learner(cache)
    assert ask(learner, "a") == Verdict()
    services.raw(cache).ask(op="join", address=services.host(newer).address)
    with pytest.raises(EnvironmentFailure, match="now serves another environment"):
        ask(learner, "b")
    assert ask(services.learner(cache), "a") == Verdict() and newer.steps == "|a"


def test_a_mismatch_that_passes_with_a_longer_wait_is_not_counted(services, shelf):
    moments = []
    shelf.noise = (moments.append(time.monotonic()) or noise for noise in ["", " loading", ""])
    cache = services.cache(shelf, audit=Audit(share=1, wait=0.1, limit=0))
    ask(services.learner(cache), "a", observation=True)
    until(lambda: report(cache.address).counts.rechecks)
    assert shelf.steps == "|a|a|a" and moments[2] - moments[1] >= 0.3
    assert report(cache.address).counts.mismatches == 0 and states(cache) == ["in service"]


def test_mismatches_keep_the_first_value_and_retire_the_environment_until_it_restarts(services, shelf, caplog):
    shelf.noise, port = map(str, itertools.count()), unused_port()
    host = services.host(shelf, port)
    cache = services.cache(host.address, audit=Audit(share=1, wait=0, limit=0.1))
    learner = services.learner(cache)
    assert {ask(learner, "a", observation=True).observation for _ in range(6)} == {"a0"}
    until(lambda: states(cache) != ["in service"])
    assert report(cache.address).counts.mismatches == 3 and "3 of 3 re-checks differed" in caplog.text
    assert ask(learner, "a", observation=True).observation == "a0"
    with pytest.raises(EnvironmentFailure, match=f"{host.address} is out of service until it is restarted"):
        ask(services.learner(cache, patience=0), "b")
    assert shelf.steps == "|a" * 7
    host.close()
    services.host(Shelf(), port)
    until(lambda: "in service" in states(cache))


def test_a_busy_environment_is_rechecked_too_but_not_in_the_middle_of_a_walk(services, shelf):
    learner = services.learner(services.cache(shelf, audit=Audit(share=1)))
    for names in ("a", "ab", "abc", "d"):
        ask(learner, names)
    assert shelf.steps.startswith("|abc|a|d")


def test_a_prefix_that_fails_on_replay_is_a_mismatch_and_never_a_verdict(services, shelf, monkeypatch):
    cache, execute = services.cache(shelf, audit=Audit(share=0, wait=0, limit=1)), shelf.execute
    learner, slips = services.learner(cache), ["too slow"] * 3
    assert run(learner, "a", "b") == [None, None]
    monkeypatch.setattr(shelf, "execute", lambda command: slips.pop() if slips else execute(command))
    assert ask(learner, "ac") == Verdict()
    counts = report(cache.address).counts
    assert (counts.rechecks, counts.mismatches) == (2, 1)
    slips += ["too slow"] * 6
    with pytest.raises(EnvironmentFailure, match=r"too slow.* contradicts the store"):
        ask(learner, "bc")
