"""Policies that choose each command from a fixed list."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from envs.commands import Command
from lightning_modules.policies.base import END, Coded, Policy, draw


class InventoryPolicy(Policy):
    """Code i + 1 is command i of the inventory."""

    def __init__(self, inventory: Sequence[Command]) -> None:
        super().__init__()
        self.inventory = tuple(inventory)
        self._codes = {command: code for code, command in enumerate(self.inventory, start=END + 1)}

    @abstractmethod
    def logits(self, memory: Any, state: Any) -> Tensor:
        """[rows, 1 + commands]: unnormalised log-probabilities of the end token and of each command."""

    def blueprint(self) -> dict[str, Any]:
        return {"inventory": [[command.action, *command.arguments] for command in self.inventory]}

    def code(self, command: Command) -> int:
        return self._codes[command.bare()]

    def command(self, code: int) -> Command:
        return self.inventory[code - 1]

    def propose(self, memory: Any, state: Any, width: int) -> tuple[Tensor, Tensor]:
        log_probs = self.logits(memory, state).log_softmax(-1, dtype=torch.float32)
        best, codes = log_probs.topk(min(width, log_probs.shape[1]))
        return codes, best

    def sample(self, memory: Any, state: Any, noise: Tensor) -> tuple[Tensor, Tensor]:
        probabilities = self.logits(memory, state).softmax(-1, dtype=torch.float32)
        codes = draw(probabilities, noise[:, 0])
        return codes, probabilities.gather(1, codes[:, None]).squeeze(1).clamp(min=1e-37).log()

    def score(self, memory: Any, programs: Coded) -> Tensor:
        """Programs that have ended cost nothing."""
        state, rows = (
            self.start(memory, programs.tasks),
            torch.arange(len(programs.tasks), device=programs.tasks.device),
        )
        scores = torch.zeros(programs.codes.shape, device=rows.device)
        for step, codes in enumerate(programs.codes.T):
            scores[rows, step] = -functional.cross_entropy(
                self.logits(memory, state).float(), codes[rows], reduction="none"
            )
            if not len(going := (step + 1 < programs.steps[rows]).nonzero()[:, 0]):
                break
            rows = rows[going]
            state = self.advance(memory, state, going, codes[rows])
        return scores


def inventory_of(blueprint: dict[str, Any]) -> list[Command]:
    return [Command(action, tuple(arguments)) for action, *arguments in blueprint["inventory"]]


def chosen_log_probs(states: Tensor, table: Tensor, codes: Tensor) -> Tensor:
    """[rows]: the log-softmax of `states @ table.T` at `codes`."""
    with torch.autocast(states.device.type, enabled=False):
        return _ChosenLogProbs.apply(states.float(), table.float(), codes[:, None])


class _ChosenLogProbs(torch.autograd.Function):
    """Makes one [rows, commands] matrix, where `cross_entropy` and its backward pass make four."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, table: Tensor, codes: Tensor) -> Tensor:
        logits = states @ table.T
        best = logits.amax(1, keepdim=True)
        chosen = logits.gather(1, codes) - best
        totals = logits.sub_(best).exp_().sum(1, keepdim=True)
        ctx.save_for_backward(states, table, logits.scatter_add_(1, codes, -totals), totals)
        return (chosen - totals.log())[:, 0]

    @staticmethod
    def backward(ctx: Any, to_log_probs: Tensor) -> tuple[Tensor, Tensor, None]:
        states, table, errors, totals = ctx.saved_tensors
        scale = -to_log_probs[:, None] / totals
        return errors @ table * scale, errors.T @ (states * scale), None
