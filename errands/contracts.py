"""Checks that a user's reward component or policy keeps its contract."""

import io
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from configs.schema import Config, RewardConfig
from datamodules.batch import Batch, Batches
from datamodules.module import TaskDataModule
from envs.client import Client
from envs.errors import InputError
from envs.plugins import blaming
from errands import assembly
from errands.environments import require_capabilities
from errands.extensions import as_component
from errands.settings import training_settings
from lightning_modules.decoding.choosers import Sampling, greedy
from lightning_modules.decoding.loop import decode
from lightning_modules.policies.base import END, Policy
from lightning_modules.rollouts import measure
from rewards.reward import Reward
from rewards.similarity import bare

_EXAMPLES = 6
_LENGTH = 5


def check_reward(component: Any, *overrides: str) -> None:
    """Raise `ErrandsError` unless it keeps its contract on a few training examples of these settings."""
    name = getattr(getattr(component, "score", component), "__name__", "component")
    reward = Reward({name: as_component(component, name)}, {name: RewardConfig()})
    with _opened(overrides) as (config, data, client):
        unconstrained = replace(config, decoding=replace(config.decoding, constraint="none"))
        require_capabilities(unconstrained, client.info, reward.components)
        _refuse(f"The reward component '{name}'", list(_reward_faults(reward, data, client)))


def check_policy(policy: type[Policy], *overrides: str) -> None:
    """Raise `ErrandsError` unless a new one keeps its contract on a few training examples of these settings."""
    who = f"The policy {policy.__name__}"
    with _opened(overrides) as (config, data, _), blaming(who), torch.random.fork_rng(devices=[]):
        data = TaskDataModule(config, data.corpus, data.environment, lambda: policy.needs_context)
        torch.manual_seed(config.seed)
        _refuse(who, list(_policy_faults(policy.create(config, data), config, data)))


@contextmanager
def _opened(overrides: Sequence[str]) -> Iterator[tuple[Config, TaskDataModule, Client]]:
    config = training_settings(overrides)
    data, client = assembly.open_data(config)
    with closing(client):
        yield config, data, client


def _refuse(who: str, faults: Sequence[str]) -> None:
    if faults:
        raise InputError("\n- ".join([f"{who} breaks its contract:", *faults]))


def _batch(data: TaskDataModule, rows: Sequence[int] | None = None, blind: bool = False) -> Batch:
    order = np.arange(min(len(data.labelled), _EXAMPLES)) if rows is None else np.array(rows)
    (batch,) = Batches(data.train, order, len(order))
    return replace(batch, examples=[replace(one, program=None) for one in batch.examples]) if blind else batch


def _differ(first: torch.Tensor, second: torch.Tensor) -> bool:
    return first.shape != second.shape or not torch.allclose(first, second, atol=1e-3, rtol=1e-3)


def _reward_faults(reward: Reward, data: TaskDataModule, client: Client) -> Iterator[str]:
    """Each example is tried with its expert, no commands, its expert backwards and another's expert."""
    batch = _batch(data)
    experts = [bare(example.program or ()) for example in batch.examples]
    tried = [[expert, (), expert[::-1], experts[row - 1]] for row, expert in enumerate(experts)]
    programs = [program for some in tried for program in some]
    values = measure(reward, client, batch, programs)
    if _differ(values, measure(reward, client, batch, programs)):
        yield "it gives other values for the same programs, so a run could not be repeated or resumed"
        return
    alone = [measure(reward, client, _batch(data, [row]), [one]) for row, some in enumerate(tried) for one in some]
    if _differ(values.flatten(), torch.cat(alone).flatten()):
        yield "a program's value depends on the rest of the batch"
    (component,) = reward.components.values()
    blind = _batch(data, blind=True)
    if not component.needs_expert and _differ(values, measure(reward, client, blind, programs)):
        yield "it reads the expert, so it must declare needs_expert"


def _policy_faults(policy: Policy, config: Config, data: TaskDataModule) -> Iterator[str]:
    batch = _batch(data)
    experts, tasks = [bare(example.program or ()) for example in batch.examples], torch.arange(len(batch.examples))
    coded = policy.coded(tasks.tolist(), experts, tasks.device)
    if policy.programs(coded.codes) != experts:
        yield f"command(code(c)) must be c, and no command's code may be {END}"
        return
    if trained := {name: weight for name, weight in policy.named_parameters() if weight.requires_grad}:
        scores = policy.score(policy.encode(batch), coded)
        if not scores.isfinite().all():
            yield "the experts' log-probabilities are not all finite"
        if scores.requires_grad:
            scores.sum().backward()
        if unused := [name for name, weight in trained.items() if weight.grad is None]:
            yield f"score gives no gradient to {', '.join(unused[:5])}, which DDP does not allow"
    with policy.steady(), torch.no_grad():
        memory, twice = policy.encode(batch), tasks.repeat_interleave(2)
        sampled = decode(policy, memory, twice, Sampling(torch.rand(len(twice), _LENGTH, policy.draws)), _LENGTH)
        scores = policy.score(memory, sampled.programs)
        if _differ(scores, policy.score(policy.encode(batch), sampled.programs)):
            yield "it is random in evaluation mode"
            return
        if _differ(scores.sum(1), sampled.log_probs):
            yield "score and sample give one program different log-probabilities"
        best = decode(policy, memory, tasks, greedy, _LENGTH)
        if _differ(policy.score(memory, best.programs).sum(1), best.log_probs):
            yield "score and propose give one program different log-probabilities"
        proposed = policy.propose(memory, policy.start(memory, tasks), 3)[1]
        if (proposed[:, 1:] > proposed[:, :-1]).any() or (proposed.exp().sum(1) > 1.001).any():
            yield "propose must give log-probabilities, best first"
        alone = [_first_choices(policy, _batch(data, [row])) for row in tasks.tolist()]
        if _differ(proposed, torch.cat(alone)):
            yield "a description's choices depend on the rest of the batch"
        if _differ(proposed, _first_choices(policy, _batch(data, blind=True))):
            yield "it reads the expert's program"
        if _differ(scores, (copy := _reloaded(policy, config)).score(copy.encode(batch), sampled.programs)):
            yield "it behaves differently once saved and restored"


def _first_choices(policy: Policy, batch: Batch) -> torch.Tensor:
    memory = policy.encode(batch)
    return policy.propose(memory, policy.start(memory, torch.arange(len(batch.examples))), 3)[1]


def _reloaded(policy: Policy, config: Config) -> Policy:
    """As a checkpoint would bring it back."""
    torch.save((policy.blueprint(), policy.state_dict()), file := io.BytesIO())
    blueprint, weights = torch.load(io.BytesIO(file.getvalue()), weights_only=True)
    copy = type(policy).restore(config, blueprint)
    copy.load_state_dict(weights)
    return copy.eval()
