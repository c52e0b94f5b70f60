"""Beam search in which every command must run."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, Protocol

import torch

from envs.commands import Command, Program
from envs.protocol import EnvironmentInfo, Verdict, World
from lightning_modules.decoding.choosers import rank_candidates
from lightning_modules.decoding.loop import Choice, Hypotheses
from lightning_modules.policies.base import END, Policy

PROPOSALS = 16
"""How many next commands are considered for each hypothesis before it counts as a dead end."""


class Checker(Protocol):
    """The part of `envs.client.Client` that decoding uses."""

    @property
    def info(self) -> EnvironmentInfo: ...

    def open_world(self, world: World) -> World: ...

    def check(self, world: World, prefix: Program, candidates: Sequence[Command]) -> list[Verdict]: ...

    def enablers(self, world: World, program: Program, index: int) -> list[Command]: ...

    def run(self, worlds: Sequence[World], programs: Sequence[Program], changes: bool = False) -> list[Verdict]: ...


class ConstrainedBeam:
    """Fills each slot's beam with the likeliest proposals that run in its world, checking no more than it must."""

    def __init__(self, width: int, worlds: Sequence[World], checker: Checker, budget: int) -> None:
        self.width = width
        self.worlds = worlds
        self.checker = checker
        self.places = [width] * len(worlds)
        self.budgets = [budget] * len(worlds)
        self.prefixes: list[Program] = [()] * len(worlds)
        self.dead_ends: list[Program] = [()] * len(worlds)
        """For each slot, the likeliest of the longest hypotheses, for when none reaches an end."""

    def __call__(self, policy: Policy, memory: Any, state: Any, live: Hypotheses) -> Choice:
        ranked = rank_candidates(live, *policy.propose(memory, state, max(PROPOSALS, self.width)))
        ranked = Choice(*(part[ranked.log_probs.isfinite()] for part in ranked))
        slots, parents, codes = (part.tolist() for part in (live.slots[ranked.parents], ranked.parents, ranked.codes))
        kept: list[int] = []
        grown: list[Program] = []
        for slot, rows in groupby(range(len(slots)), slots.__getitem__):
            full, first = len(kept) + self.places[slot], len(grown)
            for row in rows:
                if codes[row] == END:
                    kept.append(row)
                    self.places[slot] -= 1
                elif self.budgets[slot]:
                    self.budgets[slot] -= 1
                    prefix, command = self.prefixes[parents[row]], policy.command(codes[row])
                    if self.checker.check(self.worlds[slot], prefix, (command,))[0].executable:
                        kept.append(row)
                        grown.append((*prefix, command))
                else:
                    break
                if len(kept) == full:
                    break
            if len(grown) > first:
                self.dead_ends[slot] = grown[first]
        self.prefixes = grown
        chosen = torch.tensor(kept, dtype=torch.long, device=ranked.codes.device)
        return Choice(*(part[chosen] for part in ranked))
