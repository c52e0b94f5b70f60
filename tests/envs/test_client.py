import dataclasses
import json
import random

import pytest

from envs.cache import VerdictCache
from envs.client import Client
from envs.errors import EnvironmentFailure, InputError
from envs.household import Household
from envs.protocol import Capability, Verdict, World
from tests.envs.flat import graph, program, world


class Counting(Household):
    """Counts the candidates that reach the simulator, and breaks on request."""

    asked = 0
    broken = False

    def check(self, world, prefix, candidates, **details):
        if self.broken:
            raise EnvironmentFailure("the simulator is down")
        self.asked += len(candidates)
        return super().check(world, prefix, candidates, **details)


@pytest.mark.parametrize("cache_size", [5, 60, 100_000])
def test_cached_equals_uncached(root, client, cache_size):
    cached, chance = Client(Counting(root), cache_size), random.Random(0)
    worlds = [world(), world({"open": ["fridge", 1]}), client.open_world(world())]
    commands = program("walk fridge, open fridge, close fridge, find milk, grab milk")
    for _ in range(1500):
        prefix = tuple(chance.choices(commands, k=chance.randrange(5)))
        query = (chance.choice(worlds), prefix, chance.choices(commands, k=chance.randrange(4)))
        details = {"changes": chance.random() < 0.3, "observation": chance.random() < 0.3}
        assert cached.check(*query, **details) == client.check(*query, **details)
    assert 0 < cached.stats.hits == cached.stats.checks - cached.environment.asked
    assert cached.stats.seconds > 0


def test_a_success_answers_its_prefixes_and_a_failure_its_extensions(root):
    client = Client(Counting(root))
    client.run([world()], [program("walk bed, sit bed, walk table, sleep")], changes=True)
    texts = [
        "walk bed",
        "walk bed, sit bed",
        "walk bed, sit bed, walk table",
        "walk bed, sit bed, walk table, find cup",
    ]
    verdicts = client.run([world()] * 4, list(map(program, texts)))
    assert [verdict.fail_index for verdict in verdicts] == [None, None, 2, 2]
    [verdict] = client.run([world()], [program("walk bed, sit bed")], changes=True)
    assert verdict.changes["added"] == ["character ON bed", "character SITTING"]
    assert (client.environment.asked, client.stats.checks, client.stats.hits) == (1, 6, 5)


def test_another_scene_precondition_or_fingerprint_misses(root):
    client, commands = Client(Counting(root)), program("walk oven, switchon oven")
    worlds = [world(), world({"is_off": ["oven", 1]}), World.of({"scene": 3, "preconditions": []}), world()]
    assert [verdict.executable for verdict in client.run(worlds, [commands] * 4)] == [False, True, False, False]
    assert client.environment.asked == 3
    client.environment.info = dataclasses.replace(client.info, fingerprint="newer rules")
    client.run([world()], [commands])
    assert client.environment.asked == 4


def test_errors_are_raised_and_never_cached(root):
    client, commands = Client(Counting(root)), program("walk bed")
    client.environment.broken = True
    with pytest.raises(EnvironmentFailure):
        client.run([world()], [commands])
    client.environment.broken = False
    (root / "scenes/flat.json").write_text("{")
    for attempt in (commands, ()):
        with pytest.raises(InputError, match=r"flat\.json"):
            client.run([world()], [attempt])
    (root / "scenes/flat.json").write_text(json.dumps(graph()))
    assert client.run([world()] * 2, [commands, ()]) == [Verdict(), Verdict()]
    assert client.stats.hits == 0


def test_a_short_answer_is_a_broken_environment(root, monkeypatch):
    monkeypatch.setattr(Household, "check", lambda *arguments, **details: [])
    with pytest.raises(EnvironmentFailure, match="0 verdicts for 1 commands"):
        Client(Household(root)).run([world()], [program("sleep")])


def test_a_missing_capability_is_named(root):
    client = Client(Household(root))
    client.environment.info = dataclasses.replace(client.info, capabilities=frozenset({Capability.FORKS}))
    client.require(Capability.FORKS)
    with pytest.raises(InputError, match="open_world"):
        client.open_world(world())
    with pytest.raises(InputError, match="changes"):
        client.run([world()], [program("sleep")], changes=True)


def test_a_full_cache_forgets_the_world_used_longest_ago():
    cache, commands = VerdictCache(capacity=4), program("walk bed, sit bed")
    query = (commands[:1], commands[1:], None)
    cache.store("rules", "a", *query, [Verdict()])
    cache.store("rules", "b", *query, [Verdict()])
    cache.look_up("rules", "a", *query)
    cache.store("rules", "c", *query, [Verdict()])
    assert [cache.look_up("rules", key, *query) for key in "abc"] == [[Verdict()], [None], [Verdict()]]
    assert cache.size == 4
