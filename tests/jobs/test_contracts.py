"""The public contract checks pass what is built in or shipped, and catch each kind of mistake."""

import random

import pytest
import torch

import errands
from envs.errors import ErrandsError
from envs.plugins import Plugin
from lightning_modules.policies import policy_class
from rewards.components import COMPONENTS
from tests.jobs.support import REPOSITORY


def example(file, name):
    return Plugin(REPOSITORY / "examples" / "files" / file, name).load()


BagOfWords = example("policy.py", "BagOfWords")


@pytest.mark.parametrize("component", [*COMPONENTS.values(), example("rewards.py", "careful")])
def test_shipped_rewards_keep_the_contract(small, component):
    assert errands.check_reward(component, *small) is None


@pytest.mark.parametrize(
    ("component", "message"),
    [
        (lambda attempts: [random.random() for _ in attempts.programs], "other values for the same programs"),
        (lambda attempts: [len(attempts.programs)] * len(attempts.programs), "rest of the batch"),
        (lambda attempts: list(map(len, attempts.experts)), "must declare needs_expert"),
        (lambda attempts: [1 / len(program) for program in attempts.programs], "ZeroDivisionError"),
    ],
)
def test_a_reward_s_mistake_is_caught(small, component, message):
    with pytest.raises(ErrandsError, match=message):
        errands.check_reward(component, *small)


@pytest.mark.parametrize("policy", [*map(policy_class, ("factored", "lstm", "random", "retrieval")), BagOfWords])
def test_shipped_policies_keep_the_contract(small, policy):
    assert errands.check_policy(policy, *small) is None


class Unused(BagOfWords):
    def build(self, *arguments):
        super().build(*arguments)
        self.spare = torch.nn.Linear(1, 1)


class Unmasked(BagOfWords):
    def read(self, words, mask):
        return self.words(words).mean(1)


class Noisy(BagOfWords):
    def read(self, words, mask):
        return torch.nn.functional.dropout(super().read(words, mask))


class Forgetful(BagOfWords):
    def build(self, config, dimension, choices):
        super().build(config, dimension, choices)
        self.unsaved = torch.randn(choices)

    def next_logits(self, text, codes):
        return super().next_logits(text, codes) + self.unsaved


class Peeking(BagOfWords):
    def encode(self, batch):
        return super().encode(batch) + torch.tensor([[len(one.program or ())] for one in batch.examples])


class Inconsistent(BagOfWords):
    def score(self, memory, programs):
        return super().score(memory, programs) / 2


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (Unused, r"no gradient to spare\.weight"),
        (Unmasked, "rest of the batch"),
        (Noisy, "random in evaluation mode"),
        (Forgetful, "saved and restored"),
        (Peeking, "reads the expert"),
        (Inconsistent, "score and sample"),
    ],
)
def test_a_policy_s_mistake_is_caught(small, policy, message):
    with pytest.raises(ErrandsError, match=message):
        errands.check_policy(policy, *small)


def test_the_example_environment_keeps_the_contract_and_stays_in_its_folder(tmp_path):
    folder = example("envs/folder.py", "Folder")()
    errands.check_environment(folder)
    (victim := tmp_path / "victim.txt").touch()
    (verdict,) = folder.check(errands.World.of(None), (), [errands.Command("delete", (str(victim),))])
    assert not verdict.executable and victim.exists()
    folder.close()
    assert not folder.root.exists()
