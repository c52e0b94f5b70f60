"""Losses, rollouts and metrics."""

import math

import numpy as np
import pytest
import torch

from configs.schema import IrlConfig
from datamodules.batch import Batches
from envs.household.grammar import GRAMMAR
from envs.protocol import Verdict
from lightning_modules import losses
from lightning_modules.decoding.prediction import Ending, Prediction
from lightning_modules.metrics import SCORES, Means, score
from lightning_modules.rollouts import roll_out
from tests.learning.toy import toy_batch, toy_policy, toy_tasks


def test_focal_loss_by_hand_with_padding():
    log_probs = torch.tensor([[math.log(0.5), math.log(0.75), 0.0]], requires_grad=True)
    assert losses.focal_loss(log_probs, 0).item() == pytest.approx(-math.log(0.375))
    assert losses.focal_loss(log_probs, 2).item() == pytest.approx(-math.log(0.5) / 4 - math.log(0.75) / 16)
    losses.focal_loss(log_probs, 0.5).backward()
    assert log_probs.grad.isfinite().all()


def test_length_weights_range_from_equal_commands_to_equal_programs():
    steps = torch.tensor([2, 10, 40])
    assert losses.length_weights(steps, 0).tolist() == [1, 1, 1]
    assert (losses.length_weights(steps, 1) * steps).tolist() == [10, 10, 10]


@pytest.mark.parametrize("baseline", ["greedy", "leave_one_out"])
def test_the_expected_policy_gradient_is_that_of_reward_plus_entropy(baseline):
    logits = torch.tensor([0.3, -1.0, 0.8], dtype=torch.float64, requires_grad=True)
    rewards, log_q = torch.tensor([1.0, 4.0, -2.0]).double(), logits.log_softmax(0)
    (exact,) = torch.autograd.grad((log_q.exp() * (rewards - 0.7 * log_q)).sum(), logits, retain_graph=True)
    pairs = torch.cartesian_prod(torch.arange(3), torch.arange(3))
    returns = losses.entropy_regularised(rewards[pairs], log_q[pairs], 0.7)
    subtracted = losses.leave_one_out(returns) if baseline == "leave_one_out" else rewards[2]
    each = losses.policy_gradient_loss(log_q[pairs], returns, subtracted).mean(1)
    (estimate,) = torch.autograd.grad((log_q[pairs].sum(1).exp().detach() * each).sum(), logits)
    torch.testing.assert_close(-estimate, exact)


def test_dropout_never_reaches_the_greedy_baseline():
    policy, batch = toy_policy(dropout=0.5), toy_batch(30)
    first, second = (roll_out(policy, batch, IrlConfig(max_length=6), seed) for seed in (1, 2))
    assert torch.equal(first.greedy.programs.codes, second.greedy.programs.codes)
    assert torch.equal(first.greedy.log_probs, second.greedy.log_probs)
    assert not torch.equal(first.sampled.log_probs, second.sampled.log_probs)
    assert not first.greedy.log_probs.requires_grad
    assert all(module.training for module in policy.modules())


def test_rollouts_are_scored_under_the_policy_that_drew_them():
    rollouts = roll_out(toy_policy(dropout=0.5), toy_batch(30), IrlConfig(samples=4, max_length=6), seed=1)
    assert rollouts.log_probs.requires_grad
    torch.testing.assert_close(rollouts.log_probs.flatten(), rollouts.sampled.log_probs, atol=1e-4, rtol=1e-4)


def test_a_description_draws_the_same_programs_on_any_device():
    policy, config = toy_policy(), IrlConfig(samples=2, max_length=6)

    def programs(rank, world_size):
        (batch,) = Batches(toy_tasks(7), np.arange(7), 7, rank, world_size)
        drawn = policy.programs(roll_out(policy, batch, config, seed=5).sampled.programs.codes)
        return {row: drawn[2 * index : 2 * index + 2] for index, row in enumerate(batch.rows)}

    assert programs(0, 3) | programs(1, 3) | programs(2, 3) == programs(0, 1)


@pytest.mark.parametrize(("count", "size", "world_size"), [(5, 4, 2), (185, 64, 2), (3, 8, 4)])
def test_devices_get_equally_many_batches_and_each_task_once(count, size, world_size):
    shares = [list(Batches(toy_tasks(count), np.arange(count), size, rank, world_size)) for rank in range(world_size)]
    assert {len(share) for share in shares} == {math.ceil(count / size)}
    seen = [int(example.id) for share in shares for batch in share for example in batch.examples[: len(batch.rows)]]
    assert sorted(seen) == list(range(count))


def test_scores_by_hand():
    expert = tuple(map(GRAMMAR.read, ["[Walk] <Living Room>", "[Find] <sofa> (2)", "[Sit] <sofa> (2)", "[Sleep]"]))
    program = tuple(
        map(GRAMMAR.read, ["[Walk] <living_room>", "[Find] <couch>", "[Sit] <couch>", "[StandUp]", "[Sit] <sofa>"])
    )
    assert score(Prediction(program, Ending.LIMIT), Verdict(4, "no"), expert, Verdict(), Verdict()) == pytest.approx(
        {
            "action_lcs": 3 / 5,
            "object_lcs": 2 / 5,
            "command_lcs": 2 / 5,
            "mean_lcs": 7 / 15,
            "edit_distance": 4 / 5,
            "program_recall": 2 / 4,
            "executability": 0,
            "task_completion": None,
            "completion_left_out": 1,
            "length": 5,
            "empty": 0,
            "cut_short": 1,
            "expert_executability": 1,
            "expert_length": 4,
        }
    )
    empty = score(Prediction((), Ending.END), Verdict(), expert, Verdict(), Verdict())
    assert tuple(empty) == SCORES
    assert (empty["mean_lcs"], empty["edit_distance"], empty["executability"], empty["empty"]) == (0, 1, 1, 1)


def test_means_weigh_every_value_alike_and_start_afresh():
    means = Means(["a", "b"])
    means.update({"a": torch.tensor([1.0, 2.0, 3.0])})
    means.update({"a": torch.tensor([10.0]), "b": torch.tensor([])})
    assert means.drain() == {"a": 4}
    assert means.drain() == {}


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_copies_to_the_host_do_not_grow_with_the_batch(device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")

    class Copies(torch.overrides.TorchFunctionMode):
        count = 0

        def __torch_function__(self, function, types, args=(), kwargs=None):
            self.count += function.__name__ in ("item", "tolist", "cpu", "numpy", "__int__", "__bool__", "__float__")
            return function(*args, **(kwargs or {}))

    def copies(size):
        policy, batch = toy_policy().to(device), toy_batch(size).to(device)
        with Copies() as counter:
            sampled = roll_out(policy, batch, IrlConfig(max_length=3), seed=1).sampled
            policy.programs(sampled.programs.codes)
        assert sampled.programs.codes.device.type == device
        return counter.count

    assert 0 < copies(600) <= copies(60) + 3 < 30
