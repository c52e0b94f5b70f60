"""Ways to choose the next command: at random, greedily, or by beam search."""

from typing import Any

import torch
from torch import Tensor

from lightning_modules.decoding.loop import Choice, Hypotheses
from lightning_modules.policies.base import END, Policy


class Sampling:
    """Draws from the policy. `noise` [slots, steps, draws] is uniform, and decides every draw."""

    def __init__(self, noise: Tensor) -> None:
        self.noise = noise

    def __call__(self, policy: Policy, memory: Any, state: Any, live: Hypotheses) -> Choice:
        codes, log_probs = policy.sample(memory, state, self.noise[live.slots, live.codes.shape[1]])
        return Choice(torch.arange(len(codes), device=codes.device), codes, live.log_probs + log_probs)


def greedy(policy: Policy, memory: Any, state: Any, live: Hypotheses) -> Choice:
    codes, log_probs = policy.propose(memory, state, 1)
    return Choice(torch.arange(len(codes), device=codes.device), codes[:, 0], live.log_probs + log_probs[:, 0])


class Beam:
    """Keeps the likeliest `width` programs of each slot. One that ends keeps its place, so the beam narrows."""

    def __init__(self, width: int, slots: int, device: torch.device) -> None:
        self.width = width
        self.places = torch.full((slots,), width, device=device)

    def __call__(self, policy: Policy, memory: Any, state: Any, live: Hypotheses) -> Choice:
        ranked = rank_candidates(live, *policy.propose(memory, state, self.width))
        slots = live.slots[ranked.parents]
        position = torch.arange(len(slots), device=slots.device) - torch.searchsorted(slots, slots)
        kept = ((position < self.places[slots]) & ranked.log_probs.isfinite()).nonzero().squeeze(1)
        choice = Choice(*(part[kept] for part in ranked))
        self.places.index_add_(0, slots[kept], (choice.codes == END).long(), alpha=-1)
        return choice


def rank_candidates(live: Hypotheses, codes: Tensor, log_probs: Tensor) -> Choice:
    """Every proposal [rows, width] as a choice, in order of slot and within a slot likeliest first."""
    totals, order = (live.log_probs[:, None] + log_probs).flatten().sort(descending=True, stable=True)
    parents = order // codes.shape[1]
    by_slot = live.slots[parents].argsort(stable=True)
    return Choice(parents[by_slot], codes.flatten()[order[by_slot]], totals[by_slot])
