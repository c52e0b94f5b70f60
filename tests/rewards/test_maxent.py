"""The weight update on a problem small enough to enumerate: all 121 programs of up to four commands out of three."""

from itertools import product

import pytest
import torch

from configs.schema import RewardConfig
from envs.commands import Command
from envs.example import Example
from rewards.components import COMPONENTS
from rewards.maxent import effective_sample_size, importance_weights, weight_gradient
from rewards.protocol import Attempts
from rewards.reward import Reward

A, B, C = (Command("touch", (name,)) for name in "abc")
PROGRAMS = [program for length in range(5) for program in product((A, B, C), repeat=length)]
NAMES = ("lcs", "irrelevance", "repetition")


def new_reward(weights):
    return Reward(COMPONENTS, {name: RewardConfig(weight) for name, weight in zip(NAMES, weights, strict=True)})


@pytest.fixture(scope="module")
def values():
    example, nouns = Example("toy", "", (A, B, C)), {"a": frozenset("a")}
    return new_reward([1, 1, 1]).measure(Attempts(PROGRAMS, [example] * 121, [nouns] * 121)).double()


def draw(log_probs, count, seed):
    return torch.multinomial(log_probs.exp(), count, replacement=True, generator=torch.Generator().manual_seed(seed))


def skewed_policy():
    """Prefers short programs, so that unweighted samples would be badly off."""
    return torch.tensor([-0.8 * len(program) for program in PROGRAMS]).double().log_softmax(0)


def exact_gradient(weights, experts, values):
    weights = weights.clone().requires_grad_()
    ((experts @ weights).mean() - (values @ weights).logsumexp(0)).backward()
    return weights.grad


def test_enumerating_every_program_gives_the_gradient_of_the_exact_likelihood(values):
    weights, experts = torch.tensor([2.0, -1.0, 0.5]).double(), values[[18, 50, 7]]
    gradient, _ = weight_gradient(weights, experts, values[None], torch.zeros(1, 121))
    torch.testing.assert_close(gradient, exact_gradient(weights, experts, values))


def test_the_sampled_gradient_approaches_the_exact_one(values):
    weights, experts, policy = torch.tensor([2.0, -1.0, 0.5]).double(), values[[18, 50, 7]], skewed_policy()
    exact = exact_gradient(weights, experts, values)

    def error(count):
        rows = draw(policy, count, seed=0)
        return (weight_gradient(weights, experts, values[rows][None], policy[rows][None]).gradient - exact).norm()

    assert error(200_000) < 0.003 < error(50)
    unweighted = experts.mean(0) - policy.exp() @ values
    assert (unweighted - exact).norm() > 0.1


@pytest.mark.parametrize("planted", [(4.0, 1.0, 3.0), (2.0, -3.0, 3.0)])
def test_updates_recover_planted_weights(values, planted):
    policy = skewed_policy()
    experts = values[draw((values @ torch.tensor(planted).double()).log_softmax(0), 100_000, seed=1)].float()
    reward = new_reward([8 / 3] * 3)
    for step in range(600):
        rows = draw(policy, 4000, seed=2 + step)
        reward.update(experts[step % 10 :: 10], values[rows][None].float(), policy[rows][None].float(), rate=2.0)
    assert reward.weights.tolist() == pytest.approx(planted, abs=0.25)


def test_importance_weights_survive_any_magnitude_and_ignore_a_shift():
    log_weights = torch.tensor([-1000.0, 0.0, 1000.0])
    assert importance_weights(log_weights).tolist() == [0, 0, 1]
    close = torch.tensor([0.0, 1.0, 2.0])
    torch.testing.assert_close(importance_weights(close + 5000), importance_weights(close))
    assert importance_weights(close - 5000).sum() == pytest.approx(1)


def test_effective_sample_size_runs_from_one_to_the_number_of_samples():
    assert effective_sample_size(importance_weights(torch.full((7,), -300.0))) == pytest.approx(7)
    assert effective_sample_size(importance_weights(torch.tensor([0.0, 1.0, 30.0]))) == pytest.approx(1)
