"""Consensus, repair and reranking, on a policy whose distribution is known exactly."""

import pytest
import torch

from configs.schema import DecodingConfig, RewardConfig
from datamodules.corpus.json_lines import STARTER
from envs.client import Client
from envs.household import Household
from envs.household.grammar import GRAMMAR
from lightning_modules.decoding.search import search
from lightning_modules.policies.retrieval import RetrievalPolicy, State
from rewards.components import COMPONENTS
from rewards.reward import Reward
from rewards.similarity import lcs, lcs_views, mean_lcs_table
from tests.learning.toy import CPU, toy_batch


def program(text):
    return tuple(GRAMMAR.read(f"[{action}] <{name}>") for action, name in map(str.split, text.split(", ")))


LIKELIEST = program("walk bedroom")
CENTRAL = program("walk kitchen, open fridge, close fridge")
REPAIRED = program("walk kitchen, find fridge, open fridge, close fridge")
MIXTURE = {
    LIKELIEST: 0.3,
    CENTRAL: 0.28,
    program("walk kitchen, open fridge, grab fridge"): 0.21,
    program("run kitchen, open fridge, close fridge"): 0.21,
}


def found(reward=None, keep=1, mixture=MIXTURE, **settings):
    policy = RetrievalPolicy(1, sorted({command for one in mixture for command in one}), 1, 1, 1)
    codes = policy.coded(range(len(mixture)), list(mixture), CPU).codes
    policy.encode = lambda batch: State(torch.tensor([list(mixture.values())]), codes[None])
    config = DecodingConfig(**{"strategy": "consensus", "samples": 200} | settings)
    (ranked,) = search(policy, toy_batch(1), config, Client(Household(STARTER)), reward, keep)
    return ranked


def test_the_table_is_the_metric_for_every_pair():
    expected = [[sum(map(lcs, lcs_views(a), lcs_views(b))) / 3 for b in MIXTURE] for a in (REPAIRED, ())]
    assert mean_lcs_table([REPAIRED, ()], list(MIXTURE)).tolist() == [pytest.approx(row) for row in expected]


def test_consensus_takes_the_best_expected_score_and_not_the_likeliest():
    ranked = found(keep=9)
    assert ranked[0].program == CENTRAL and ranked[-1].program == LIKELIEST and len(ranked) == 4
    expected = mean_lcs_table([CENTRAL], list(MIXTURE))[0] @ list(MIXTURE.values())
    assert ranked[0].score == pytest.approx(expected, abs=0.03)


def test_a_constraint_drops_what_fails_unless_it_can_be_repaired():
    assert [one.program for one in found(constraint="open", keep=9)] == [LIKELIEST]
    assert found(constraint="open", repair=True)[0].program == REPAIRED
    assert found(constraint="open", repair=True, check_budget=200)[0].program == LIKELIEST


def test_when_no_sample_can_even_start_a_stepwise_search_answers():
    mixture = {program("open fridge"): 0.9999, LIKELIEST: 0.0001}
    assert found(mixture=mixture, samples=4)[0].program != LIKELIEST
    assert found(mixture=mixture, samples=4, constraint="open")[0].program == LIKELIEST


def test_reranking_uses_the_learned_weights_but_never_the_expert():
    expert = toy_batch(1).examples[0].program
    mixture = {program("open fridge, close fridge"): 0.5, LIKELIEST: 0.3, expert: 0.2}
    reward = Reward(COMPONENTS, {"lcs": RewardConfig(100), "executability": RewardConfig(1)})
    plain = {one.program: one.score for one in found(reward, 3, mixture)}
    bonus = {one.program: one.score - plain[one.program] for one in found(reward, 3, mixture, rerank=0.5)}
    assert bonus == pytest.approx(dict(zip(mixture, [0, 0.5, 0.5], strict=True)))
    assert found(reward, 1, mixture)[0].program != found(reward, 1, mixture, rerank=0.5)[0].program == LIKELIEST
