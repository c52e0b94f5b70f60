"""The one loop that decodes every policy, whatever chooses the next command."""

from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor

from lightning_modules.policies.base import END, Coded, Policy


class Hypotheses(NamedTuple):
    """Programs under way, in ascending order of `slots`."""

    slots: Tensor
    """[rows]: which of the starting programs each grew from."""
    codes: Tensor
    """[rows, steps so far]"""
    log_probs: Tensor
    """[rows]"""


class Choice(NamedTuple):
    """The next hypotheses: each is row `parents[i]` followed by `codes[i]`. Parents keep the order of their slots."""

    parents: Tensor
    codes: Tensor
    log_probs: Tensor
    """Of the whole program so far."""


class Chooser(Protocol):
    def __call__(self, policy: Policy, memory: Any, state: Any, live: Hypotheses) -> Choice: ...


class Decoded(NamedTuple):
    """Every hypothesis that ended or reached the limit, in ascending order of `slots`."""

    slots: Tensor
    programs: Coded
    log_probs: Tensor
    cut_off: Tensor
    """[programs]: true where the length limit came before the end token."""


def decode(policy: Policy, memory: Any, tasks: Tensor, choose: Chooser, max_length: int) -> Decoded:
    """Grow one program for each entry of `tasks` (ascending), dropping rows as they end.

    A program that reaches `max_length` commands is cut off there, and its log-probability has no end token.
    """
    count = len(tasks)
    live = Hypotheses(
        torch.arange(count, device=tasks.device), tasks.new_zeros(count, 0), torch.zeros(count, device=tasks.device)
    )
    state = policy.start(memory, tasks)
    done: list[Hypotheses] = []
    for length in range(max_length):
        parents, codes, log_probs = choose(policy, memory, state, live)
        grown = Hypotheses(live.slots[parents], torch.cat([live.codes[parents], codes[:, None]], 1), log_probs)
        ended = codes == END
        done.append(Hypotheses(*(part[ended] for part in grown)))
        going = (~ended).nonzero().squeeze(1)
        live = Hypotheses(*(part[going] for part in grown))
        if not len(going) or length + 1 == max_length:
            break
        state = policy.advance(memory, state, parents[going], codes[going])
    return _collect(tasks, [*done, live])


def _collect(tasks: Tensor, groups: list[Hypotheses]) -> Decoded:
    width = groups[-1].codes.shape[1]
    slots, order = torch.cat([group.slots for group in groups]).sort(stable=True)
    padded = [torch.nn.functional.pad(group.codes, (0, width - group.codes.shape[1]), value=END) for group in groups]
    codes = torch.cat(padded)[order]
    cut_off = codes[:, -1] != END
    steps = (codes != END).sum(1) + ~cut_off
    log_probs = torch.cat([group.log_probs for group in groups])[order]
    return Decoded(slots, Coded(tasks[slots], codes, steps), log_probs, cut_off)
