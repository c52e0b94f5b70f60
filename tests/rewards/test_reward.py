"""The weighted sum: modes, scales, and examples with no expert."""

import pytest
import torch

from configs.schema import COMPONENT_NAMES, RewardConfig
from envs.commands import Command
from envs.errors import ErrandsError
from envs.example import Example
from rewards.components import COMPONENTS
from rewards.protocol import Attempts, Component
from rewards.reward import Reward

SLEEP = (Command("sleep"),)


def constant(number):
    return Component(lambda attempts: [number] * len(attempts.programs))


def test_the_schema_names_every_component():
    assert tuple(COMPONENTS) == COMPONENT_NAMES


def test_only_learned_weights_move_and_they_keep_their_total_size():
    modes = {"a": "learned", "b": "learned", "c": "fixed", "d": "measured", "e": "off"}
    reward = Reward(dict.fromkeys(modes, constant(1)), {name: RewardConfig(0.5, mode) for name, mode in modes.items()})
    for _ in range(200):
        reward.update(torch.tensor([[3.0, -1.0, 9.0, 9.0]]), torch.zeros(1, 2, 4), torch.zeros(1, 2), rate=0.1)
    assert reward.named_weights() == pytest.approx({"a": 0.75, "b": -0.25, "c": 0.5, "d": 0})
    assert not list(reward.parameters())


def test_components_are_divided_by_their_spread_or_the_floor():
    reward = Reward(COMPONENTS, {"lcs": RewardConfig(1.0), "repetition": RewardConfig(2.0)})
    values = torch.tensor([[0.2, -0.1], [0.6, -0.1], [0.0, -0.1]])
    reward.calibrate(values, labelled=torch.tensor([True, True, False]), floor=0.05)
    assert reward.scales.tolist() == pytest.approx([0.2, 0.05])
    assert reward(values).tolist() == pytest.approx([1 - 4, 3 - 4, 0 - 4])


def test_components_that_need_an_expert_skip_examples_without_one():
    reward = Reward(COMPONENTS, {"recall_program": RewardConfig(), "repetition": RewardConfig()})
    attempts = Attempts([SLEEP * 4] * 2, [Example("a", ""), Example("b", "", SLEEP)], [{}, {}])
    assert reward.measure(attempts).tolist() == [[0, -0.5], [1, -0.5]]


def test_a_component_that_is_not_finite_is_named():
    reward = Reward({"broken": constant(float("nan"))}, {"broken": RewardConfig()})
    with pytest.raises(ErrandsError, match="'broken'"):
        reward.measure(Attempts([SLEEP], [Example("a", "")], [{}]))
