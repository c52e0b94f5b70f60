"""Finding the one program to return for each description."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import torch

from configs.schema import DecodingConfig
from datamodules.batch import Batch
from envs.commands import Program
from envs.protocol import Capability, World
from lightning_modules.decoding.choosers import Beam, greedy
from lightning_modules.decoding.constrained import Checker, ConstrainedBeam
from lightning_modules.decoding.loop import Decoded, decode
from lightning_modules.policies.base import Policy


class Ending(StrEnum):
    """Why a program stops where it does."""

    END = "end"
    LIMIT = "limit"
    DEAD_END = "dead_end"
    """Under a constraint: nothing that the policy proposed could run, or the budget of checks was spent."""


class Prediction(NamedTuple):
    program: Program
    ending: Ending


def search(policy: Policy, batch: Batch, config: DecodingConfig, checker: Checker) -> list[Prediction]:
    """The best program for each example. Only a constraint makes any use of `checker` or of the examples' worlds."""
    width = config.beam_width if config.strategy == "beam" else 1
    tasks = torch.arange(len(batch.examples), device=batch.tokens.device)
    with policy.steady(), torch.no_grad():
        memory = policy.encode(batch)
        if config.constraint == "none":
            return [ranked[0] for ranked in _free_search(policy, memory, tasks, width, config.max_length)]
        worlds = [example.world or World.of(None) for example in batch.examples]
        if config.constraint == "open":
            worlds = [checker.open_world(world) for world in worlds]
        if Capability.FORKS not in checker.info.capabilities:
            candidates = _free_search(policy, memory, tasks, width, config.max_length)
            return [_first_to_run(*task, checker, config.check_budget) for task in zip(candidates, worlds, strict=True)]
        beam = ConstrainedBeam(width, worlds, checker, config.check_budget)
        decoded = decode(policy, memory, tasks, beam, config.max_length)
    return [
        ranked[0] if ranked else Prediction(stuck, Ending.DEAD_END)
        for ranked, stuck in zip(_ranked(policy, decoded, len(tasks)), beam.dead_ends, strict=True)
    ]


def _free_search(policy: Policy, memory: Any, tasks: torch.Tensor, width: int, limit: int) -> list[list[Prediction]]:
    choose = greedy if width == 1 else Beam(width, len(tasks), tasks.device)
    return _ranked(policy, decode(policy, memory, tasks, choose, limit), len(tasks))


def _ranked(policy: Policy, decoded: Decoded, count: int) -> list[list[Prediction]]:
    """Each slot's programs, by log-probability per step. One that was cut off comes after all that ended."""
    order = (decoded.log_probs / decoded.programs.steps).argsort(descending=True, stable=True)
    order = order[decoded.cut_off[order].byte().argsort(stable=True)]
    programs = policy.programs(decoded.programs.codes[order])
    ranked: list[list[Prediction]] = [[] for _ in range(count)]
    for slot, program, cut in zip(
        decoded.slots[order].tolist(), programs, decoded.cut_off[order].tolist(), strict=True
    ):
        ranked[slot].append(Prediction(program, Ending.LIMIT if cut else Ending.END))
    return ranked


def _first_to_run(candidates: Sequence[Prediction], world: World, checker: Checker, budget: int) -> Prediction:
    """Check whole candidates, best first. If none runs, keep the longest start of one that does."""
    longest: Program = ()
    for candidate in candidates[:budget]:
        (verdict,) = checker.run([world], [candidate.program])
        if verdict.executable:
            return candidate
        longest = max(longest, candidate.program[: verdict.fail_index], key=len)
    return Prediction(longest, Ending.DEAD_END)
