"""Policies that choose each command from a fixed list."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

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
        state, columns = self.start(memory, programs.tasks), []
        for step, codes in enumerate(programs.codes.T):
            chosen = self.logits(memory, state).log_softmax(-1).gather(1, codes[:, None]).squeeze(1)
            columns.append(torch.where(step < programs.steps, chosen, 0))
            state = self.advance(memory, state, torch.arange(len(codes), device=codes.device), codes)
        return torch.stack(columns, 1)


def inventory_of(blueprint: dict[str, Any]) -> list[Command]:
    return [Command(action, tuple(arguments)) for action, *arguments in blueprint["inventory"]]
