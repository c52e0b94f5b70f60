"""The policy contract, and the LSTM policy against the paper's equations written out plainly."""

import pytest
import torch
from torch.nn import functional

from lightning_modules.decoding.choosers import Sampling
from lightning_modules.decoding.loop import decode
from lightning_modules.policies import lstm
from lightning_modules.policies.base import END, Coded, draw
from lightning_modules.policies.random import RandomPolicy
from tests.learning.toy import CPU, INVENTORY, toy_batch, toy_policy


def expert_scores(policy, batch):
    programs = [example.program for example in batch.examples]
    return policy.score(policy.encode(batch), policy.coded(range(len(programs)), programs, CPU))


@pytest.mark.parametrize("make", [toy_policy, lambda: RandomPolicy(INVENTORY)])
def test_scoring_agrees_with_decoding_for_ended_and_cut_off_programs(make):
    policy, batch = make(), toy_batch(60)
    memory = policy.encode(batch)
    noise = torch.rand(120, 4, 1, generator=torch.Generator().manual_seed(0))
    decoded = decode(policy, memory, torch.arange(60).repeat_interleave(2), Sampling(noise), 4)
    assert 0 < decoded.cut_off.sum() < 120
    torch.testing.assert_close(policy.score(memory, decoded.programs).sum(1), decoded.log_probs, atol=1e-4, rtol=1e-4)


def test_the_lstm_policy_follows_equations_1_to_3():
    policy, batch = toy_policy(), toy_batch(60, rows=[2])
    words = functional.normalize(batch.vectors)[batch.tokens] * policy.input_length
    encoded = policy.encoder(words)[0]
    embeddings = functional.normalize(policy.embeddings)
    state, expected = (encoded[-1:], torch.zeros(1, 12)), []
    for previous, code in zip([END, 1, 2, 3], [1, 2, 3, END], strict=True):
        embedded = embeddings[previous] * policy.input_length
        # The term in the decoder's state, which the policy leaves out.
        attention = (encoded @ policy.query(embedded) + state[0].sum()).softmax(0)
        output, state = policy.decoder(torch.cat([embedded, attention @ encoded * lstm._CONTEXT_SCALE])[None], state)
        expected.append((embeddings @ policy.output(output[0])).log_softmax(0)[code])
    torch.testing.assert_close(expert_scores(policy, batch)[0], torch.stack(expected), atol=1e-5, rtol=1e-4)


def test_a_score_does_not_depend_on_the_rest_of_the_batch():
    policy = toy_policy()
    together = expert_scores(policy, toy_batch(60)).sum(1)
    alone = torch.cat([expert_scores(policy, toy_batch(60, rows=[row])).sum(1) for row in range(60)])
    torch.testing.assert_close(together, alone, atol=1e-4, rtol=1e-4)


def test_scores_cover_the_first_end_token_and_no_padding():
    policy = toy_policy()
    memory = policy.encode(toy_batch(1))
    tight = policy.coded([0], [INVENTORY[:2]], CPU)
    padded = Coded(tight.tasks, functional.pad(tight.codes, (0, 5)), tight.steps)
    scores = policy.score(memory, padded)[0]
    assert (scores[:3] < 0).all() and (scores[3:] == 0).all()
    assert torch.equal(scores[:3], policy.score(memory, tight)[0])
    assert policy.programs(padded.codes) == [tuple(INVENTORY[:2])]


def test_draws_follow_the_probabilities_and_never_take_an_impossible_choice():
    probabilities = torch.tensor([[0.0, 0.25, 0.0, 0.75, 0.0]]).expand(1000, 5)
    drawn = draw(probabilities, torch.arange(1000) / 1000)
    assert drawn.bincount(minlength=5).tolist() == [0, 250, 0, 750, 0]
