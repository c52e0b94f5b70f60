"""The factored policy: its three ways of giving a probability agree, and they sum to one."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch

from configs.schema import ModelConfig
from datamodules.text import TextSource
from envs.commands import Command
from lightning_modules.decoding.choosers import Sampling
from lightning_modules.decoding.loop import decode
from lightning_modules.policies.base import END, Coded
from lightning_modules.policies.factored import FactoredPolicy
from lightning_modules.policies.factored.mentions import Layers
from lightning_modules.policies.factored.vocabulary import Vocabulary
from tests.learning.toy import CPU, toy_batch

ARITIES, OBJECTS = {"put": 2, "find": 1, "sleep": 0}, ["cup", "table", "bed"]
COMMANDS = [Command(action, names) for action, arity in ARITIES.items() for names in product(OBJECTS, repeat=arity)]


@pytest.fixture(params=[False, True], ids=["plain", "hints"])
def policy(request):
    torch.manual_seed(0)
    config = ModelConfig(12, 0.3, 0.2, members=2, action_hints=request.param)
    policy = FactoredPolicy(config, Vocabulary(ARITIES, OBJECTS), 8, 2, 1)
    policy.action_names.normal_().div_(3)
    policy.names.normal_().div_(3)
    return policy.eval()


def test_every_command_has_a_code_of_its_own(policy):
    codes = list(map(policy.code, COMMANDS))
    assert len({END, *codes}) == 14
    assert list(map(policy.command, codes)) == COMMANDS
    for command in (Command("find", ("moon",)), Command("fly"), Command("find")):
        with pytest.raises(KeyError):
            policy.code(command)


@pytest.mark.parametrize("prefix", [[], [COMMANDS[9], COMMANDS[1]]])
def test_valid_commands_hold_all_the_probability_and_the_likeliest_are_proposed(policy, prefix):
    memory, start = policy.encode(toy_batch(1)), list(map(policy.code, prefix))
    options = torch.tensor([END, *map(policy.code, COMMANDS)])
    codes = torch.tensor([[*start, code] for code in options.tolist()])
    scores = policy.score(memory, Coded(torch.zeros(14).long(), codes, torch.full((14,), len(start) + 1)))[:, -1]
    assert scores.exp().sum().item() == pytest.approx(1, abs=1e-5)
    assert (scores[0].exp() > 0) == bool(prefix)

    state = policy.start(memory, torch.tensor([0]))
    for code in start:
        state = policy.advance(memory, state, torch.tensor([0]), torch.tensor([code]))
    proposed, log_probs = (part[0] for part in policy.propose(memory, state, 20))
    count = 13 + bool(prefix)
    best, order = scores.topk(count)
    assert proposed[log_probs.isfinite()].tolist() == options[order].tolist()
    torch.testing.assert_close(log_probs[:count], best, atol=1e-4, rtol=0)


def test_samples_that_share_prefixes_are_scored_as_they_were_drawn(policy):
    memory = policy.encode(toy_batch(50))
    noise = torch.rand(300, 19, 3, generator=torch.Generator().manual_seed(0))
    decoded = decode(policy, memory, torch.arange(50).repeat_interleave(6), Sampling(noise), 19)
    assert decoded.programs.steps.max() > 17 and decoded.programs.steps.min() > 1
    torch.testing.assert_close(policy.score(memory, decoded.programs).sum(1), decoded.log_probs, atol=1e-3, rtol=1e-4)


def test_a_score_depends_on_neither_the_batch_nor_the_examples_world_or_expert(policy):
    def scores(batch):
        count = len(batch.examples)
        return policy.score(policy.encode(batch), policy.coded(range(count), [COMMANDS[::4]] * count, CPU)).sum(1)

    alone = [replace(toy_batch(60, rows=[row]), examples=[None]) for row in range(0, 60, 7)]
    torch.testing.assert_close(scores(toy_batch(60))[::7], torch.cat(list(map(scores, alone))), atol=1e-3, rtol=0)


def test_every_parameter_gets_a_gradient_even_with_no_second_object(policy):
    policy.train()
    policy.score(policy.encode(toy_batch(1)), policy.coded([0], [COMMANDS[9:]], CPU)).sum().backward()
    assert all(parameter.grad is not None and parameter.grad.isfinite().all() for parameter in policy.parameters())


def test_an_untrained_policy_with_hints_prefers_an_action_that_the_text_names():
    torch.manual_seed(0)
    policy = FactoredPolicy(ModelConfig(12, action_hints=True), Vocabulary(ARITIES, OBJECTS), 8, 2, 1).eval()
    batch, find = toy_batch(1), policy.coded([0], [[COMMANDS[9]]], CPU)
    before = policy.score(policy.encode(batch), find)[0, 0]
    policy.action_names[1] = torch.nn.functional.normalize(batch.vectors)[batch.tokens[0]]
    assert policy.score(policy.encode(batch), find)[0, 0] > before + 0.2


def test_layers_count_alike_whatever_their_size_and_offset():
    context = torch.randn(500, 16, generator=torch.Generator().manual_seed(0))
    context[:, :8] = 100 * (context[:, :8] + 5)
    layers = Layers(2, 8)
    layers.fit(context)
    torch.testing.assert_close(layers(context).std(0), torch.full((16,), 0.25), atol=0.02, rtol=0)
    assert layers(context).mean(0).abs().max() < 0.02
    assert not Layers(1, 8).state_dict()


def test_the_encoders_layers_are_evenly_spaced_and_end_with_the_last():
    source = TextSource("encoder", store=False)
    last, three, every = (source.in_context(["open the fridge"], count)[0].reshape(3, count, -1) for count in (1, 3, 6))
    assert np.array_equal(three, every[:, 1::2]) and np.array_equal(last, every[:, -1:])


def test_a_word_has_one_vector_whatever_it_is_padded_beside():
    encoder, words = TextSource("encoder", store=False), ["cup", "defenestration"]
    together = encoder.describe([" ".join(words)], []).vectors
    encoder.unload()
    np.testing.assert_allclose(together, [encoder.describe([word], []).vectors[0] for word in words], atol=1e-7)
