"""Search against exhaustive enumeration, and constraints against the simulator."""

from dataclasses import replace
from itertools import product

import pytest
import torch

from configs.schema import DecodingConfig
from datamodules.corpus.json_lines import STARTER
from envs.client import Client
from envs.commands import Command
from envs.household import Household
from envs.protocol import Capability, World
from lightning_modules.decoding.choosers import Beam, greedy
from lightning_modules.decoding.loop import decode
from lightning_modules.decoding.prediction import Ending
from lightning_modules.decoding.search import search as ranked_search
from lightning_modules.policies.base import END
from tests.learning.toy import CPU, INVENTORY, taught_policy, toy_batch, toy_policy


@pytest.fixture
def client():
    return Client(Household(STARTER))


def search(*arguments):
    return [best for best, *_ in ranked_search(*arguments)]


def without_forks(client):
    household = client.environment
    household.info = replace(household.info, capabilities=frozenset(Capability) - {Capability.FORKS})
    return client


def runs(client, batch, predictions):
    verdicts = client.run([example.world for example in batch.examples], [p.program for p in predictions])
    return [verdict.executable for verdict in verdicts]


def test_a_beam_of_one_is_greedy():
    policy, tasks = taught_policy(), torch.arange(40)
    memory = policy.encode(toy_batch(40))
    narrow = decode(policy, memory, tasks, Beam(1, 40, CPU), 6)
    assert torch.equal(narrow.programs.codes, decode(policy, memory, tasks, greedy, 6).programs.codes)


@pytest.mark.parametrize("constraint", ["none", "task"])
def test_a_beam_wide_enough_finds_the_best_score_per_step(client, constraint):
    policy, batch = taught_policy(), toy_batch(40)
    programs = [program for length in range(4) for program in product(INVENTORY, repeat=length)]
    if constraint == "task":
        verdicts = client.run([batch.examples[0].world] * len(programs), programs)
        programs = [program for program, verdict in zip(programs, verdicts, strict=True) if verdict.executable]
        assert len(programs) < 40
    expected = []
    for task in range(40):
        coded = policy.coded([task] * len(programs), programs, CPU)
        expected.append(programs[(policy.score(policy.encode(batch), coded).sum(1) / coded.steps).argmax()])
    config = DecodingConfig(beam_width=200, max_length=4, constraint=constraint)
    assert [prediction.program for prediction in search(policy, batch, config, client)] == expected
    assert len(set(expected)) > 1


@pytest.mark.parametrize("strategy", ["greedy", "beam", "consensus"])
@pytest.mark.parametrize("prepare", [lambda client: client, without_forks])
def test_every_constrained_program_runs(client, strategy, prepare):
    policy, batch = taught_policy(), toy_batch(40)
    assert not all(runs(client, batch, search(policy, batch, DecodingConfig(strategy, max_length=6), client)))
    predictions = search(policy, batch, DecodingConfig(strategy, "task", max_length=6), prepare(client))
    assert all(runs(client, batch, predictions))
    assert any(prediction.program for prediction in predictions)


@pytest.mark.parametrize("prepare", [lambda client: client, without_forks])
def test_a_search_keeps_to_its_budget_and_says_where_it_gave_up(client, prepare):
    policy, batch = taught_policy(), toy_batch(40)
    config = DecodingConfig(constraint="task", check_budget=2)
    predictions = search(policy, batch, config, prepare(client))
    assert client.stats.checks <= 2 * 40
    assert Ending.DEAD_END in {prediction.ending for prediction in predictions}
    assert all(runs(client, batch, predictions))


def test_a_program_with_no_end_in_sight_is_marked_as_cut_off(client, monkeypatch):
    policy = toy_policy()
    logits = policy.logits
    monkeypatch.setattr(policy, "logits", lambda *args: logits(*args).index_fill(1, torch.tensor([END]), -torch.inf))
    for constraint in ("none", "task"):
        (prediction,) = search(policy, toy_batch(1), DecodingConfig(constraint=constraint, max_length=5), client)
        assert (len(prediction.program), prediction.ending) == (5, Ending.LIMIT)


def test_only_the_task_constraint_can_see_a_tasks_preconditions(client):
    policy = taught_policy(inventory=[*INVENTORY[:2], Command("close", ("fridge",))])
    closed = toy_batch(40)
    world = World.of({"scene": "apartment", "preconditions": [{"open": ["fridge", 1]}]})
    opened = replace(closed, examples=[replace(example, world=world) for example in closed.examples])
    for constraint in ("none", "open", "task"):
        config = DecodingConfig(constraint=constraint, max_length=6)
        same = search(policy, closed, config, client) == search(policy, opened, config, client)
        assert same == (constraint != "task")
