"""Finding the programs to return for each description."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from configs.schema import DecodingConfig
from datamodules.batch import Batch
from envs.commands import Program
from envs.protocol import Capability, World
from lightning_modules.decoding import consensus
from lightning_modules.decoding.choosers import Beam, greedy
from lightning_modules.decoding.constrained import Checker, ConstrainedBeam
from lightning_modules.decoding.loop import Decoded, decode
from lightning_modules.decoding.prediction import Ending, Prediction
from lightning_modules.policies.base import Policy
from rewards.protocol import Attempts
from rewards.reward import Reward


def search(
    policy: Policy, batch: Batch, config: DecodingConfig, checker: Checker, reward: Reward | None = None, keep: int = 1
) -> list[list[Prediction]]:
    """For each example, from one to `keep` programs, best first.

    Only the `task` constraint sees an example's own world. The open world of its scene serves everything else.
    """
    with policy.steady(), torch.no_grad():
        memory = policy.encode(batch)
        if config.strategy == "consensus":
            found = _consensus(policy, memory, batch, config, checker)
        else:
            found = _beam(policy, memory, batch, config, checker)
    if config.rerank and reward is not None:
        found = _reranked(found, batch, config, checker, reward)
    if config.constraint == "none" or _constrained_while_decoding(config, checker):
        return [ranked[:keep] for ranked in found]
    tasks = zip(found, _worlds(batch, config, checker), strict=True)
    found = [_those_that_run(ranked[: config.check_budget], world, checker, keep) for ranked, world in tasks]
    stepwise = replace(config, strategy="beam")
    if all(ranked[0].program for ranked in found) or not _constrained_while_decoding(stepwise, checker):
        return found
    # Where every sample fails at its first command, a search that checks each step can still find a program.
    others = search(policy, batch, stepwise, checker, reward, keep)
    return [ranked if ranked[0].program else other for ranked, other in zip(found, others, strict=True)]


def _constrained_while_decoding(config: DecodingConfig, checker: Checker) -> bool:
    stepwise = config.strategy != "consensus" and config.constraint != "none"
    return stepwise and Capability.FORKS in checker.info.capabilities


def _worlds(batch: Batch, config: DecodingConfig, checker: Checker) -> list[World]:
    worlds = [example.world or World.of(None) for example in batch.examples]
    return worlds if config.constraint == "task" else list(map(checker.open_world, worlds))


def _consensus(
    policy: Policy, memory: Any, batch: Batch, config: DecodingConfig, checker: Checker
) -> list[list[Prediction]]:
    drawn = consensus.draw_samples(policy, memory, batch, config)
    samples = [[sample.program for sample in task] for task in drawn]
    found = list(map(consensus.by_agreement, drawn, samples))
    if config.constraint == "none" or not config.repair:
        return found
    tasks = zip(found, samples, _worlds(batch, config, checker), strict=True)
    return [consensus.with_repairs(*task, checker, config.check_budget - config.samples) for task in tasks]


def _beam(
    policy: Policy, memory: Any, batch: Batch, config: DecodingConfig, checker: Checker
) -> list[list[Prediction]]:
    width, count = config.beam_width if config.strategy == "beam" else 1, len(batch.examples)
    tasks = torch.arange(count, device=batch.tokens.device)
    if not _constrained_while_decoding(config, checker):
        choose = greedy if width == 1 else Beam(width, count, tasks.device)
        return _ranked(policy, decode(policy, memory, tasks, choose, config.max_length), count)
    beam = ConstrainedBeam(width, _worlds(batch, config, checker), checker, config.check_budget)
    found = _ranked(policy, decode(policy, memory, tasks, beam, config.max_length), count)
    return [ranked or [Prediction(stuck, Ending.DEAD_END)] for ranked, stuck in zip(found, beam.dead_ends, strict=True)]


def _ranked(policy: Policy, decoded: Decoded, count: int) -> list[list[Prediction]]:
    """Each slot's programs, by log-probability per step. One that was cut off comes after all that ended."""
    scores = decoded.log_probs / decoded.programs.steps
    order = scores.argsort(descending=True, stable=True)
    order = order[decoded.cut_off[order].byte().argsort(stable=True)]
    slots, cuts, values = (part[order].tolist() for part in (decoded.slots, decoded.cut_off, scores))
    ranked: list[list[Prediction]] = [[] for _ in range(count)]
    for slot, program, cut, score in zip(
        slots, policy.programs(decoded.programs.codes[order]), cuts, values, strict=True
    ):
        ranked[slot].append(Prediction(program, Ending.LIMIT if cut else Ending.END, score))
    return ranked


def _reranked(
    found: Sequence[Sequence[Prediction]], batch: Batch, config: DecodingConfig, checker: Checker, reward: Reward
) -> list[list[Prediction]]:
    """Add `config.rerank` times the reward. Examples lose their experts first, so components that need one are 0."""
    owners = [task for task, ranked in enumerate(found) for _ in ranked]
    programs = [candidate.program for ranked in found for candidate in ranked]
    worlds = _worlds(batch, config, checker)
    blind = [replace(example, program=None, world=world) for example, world in zip(batch.examples, worlds, strict=True)]
    verdicts = checker.run([worlds[task] for task in owners], programs) if reward.needs_verdicts else ()
    attempts = Attempts(programs, [blind[task] for task in owners], [batch.nouns[task] for task in owners], verdicts)
    bonuses = iter((config.rerank * reward(reward.measure(attempts))).tolist())
    rescored = [[one._replace(score=(one.score or 0) + next(bonuses)) for one in ranked] for ranked in found]
    return [sorted(ranked, key=lambda one: (one.ending is not Ending.END, -(one.score or 0))) for ranked in rescored]


def _those_that_run(candidates: Sequence[Prediction], world: World, checker: Checker, keep: int) -> list[Prediction]:
    """Check whole candidates, best first. If none runs, give the longest start of one that does."""
    running: list[Prediction] = []
    longest: Program = ()
    for candidate in candidates:
        (verdict,) = checker.run([world], [candidate.program])
        if not verdict.executable:
            longest = max(longest, candidate.program[: verdict.fail_index], key=len)
        elif len(running := [*running, candidate]) == keep:
            break
    return running or [Prediction(longest, Ending.DEAD_END)]
