"""Minimum Bayes risk decoding: of the policy's samples, the one that agrees most with the others."""

from collections.abc import Sequence
from typing import Any

import torch

from configs.schema import DecodingConfig
from datamodules.batch import Batch
from envs.commands import Program
from envs.protocol import Capability, World
from envs.repair import repair
from lightning_modules.decoding.choosers import Sampling
from lightning_modules.decoding.constrained import Checker
from lightning_modules.decoding.loop import decode
from lightning_modules.decoding.prediction import Ending, Prediction
from lightning_modules.policies.base import Policy
from rewards.similarity import mean_lcs_table

_REPAIRS = 4
"""How many of the best candidates may be repaired."""


def draw_samples(policy: Policy, memory: Any, batch: Batch, config: DecodingConfig) -> list[list[Prediction]]:
    """Every description gets the same random numbers, so its answer depends on neither the batch nor the call."""
    device, shape = batch.tokens.device, (config.samples, config.max_length, policy.draws)
    # A Latin hypercube: at each choice the samples cover the distribution evenly, so fewer of them are needed.
    order, offset = torch.rand(2, *shape, generator=torch.Generator().manual_seed(0))
    noise = ((order.argsort(0) + offset) / config.samples).to(device).repeat(len(batch.examples), 1, 1)
    tasks = torch.arange(len(batch.examples), device=device).repeat_interleave(config.samples)
    decoded = decode(policy, memory, tasks, Sampling(noise), config.max_length)
    endings = [Ending.LIMIT if cut else Ending.END for cut in decoded.cut_off.tolist()]
    drawn = list(map(Prediction, policy.programs(decoded.programs.codes), endings))
    return [drawn[start : start + config.samples] for start in range(0, len(drawn), config.samples)]


def by_agreement(candidates: Sequence[Prediction], samples: Sequence[Program]) -> list[Prediction]:
    """The distinct candidates, by their mean LCS with the samples."""
    distinct = list({candidate.program: candidate for candidate in candidates}.values())
    agreement = mean_lcs_table([candidate.program for candidate in distinct], samples).mean(1).tolist()
    order = sorted(range(len(distinct)), key=lambda index: -agreement[index])
    return [distinct[index]._replace(score=agreement[index]) for index in order]


def with_repairs(
    ranked: Sequence[Prediction], samples: Sequence[Program], world: World, checker: Checker, budget: int
) -> list[Prediction]:
    """Add a repaired form of each of the best candidates, down to the first that runs as it is."""
    if Capability.REPAIRS not in checker.info.capabilities or budget < _REPAIRS:
        return list(ranked)
    mended = []
    for candidate in ranked[:_REPAIRS]:
        found = repair(checker, world, candidate.program, budget // _REPAIRS)
        if found.verdict.executable and not found.inserted:
            break
        if found.verdict.executable:
            mended.append(candidate._replace(program=found.program))
    return by_agreement([*ranked, *mended], samples) if mended else list(ranked)
