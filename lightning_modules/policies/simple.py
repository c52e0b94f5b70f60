"""The shortest way to write a policy."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor

from configs.schema import Config, ModelConfig
from datamodules.batch import Batch
from datamodules.module import TaskDataModule
from envs.commands import Command
from lightning_modules.policies.base import END
from lightning_modules.policies.inventory import InventoryPolicy, inventory_of


class State(NamedTuple):
    tasks: Tensor
    codes: Tensor


class SimplePolicy(InventoryPolicy):
    """Write `build`, `read` and `next_logits`. Choice 0 ends the program, and choice i is `inventory[i - 1]`."""

    def __init__(self, config: ModelConfig, inventory: Sequence[Command], dimension: int) -> None:
        super().__init__(inventory)
        self.dimension = dimension
        self.build(config, dimension, 1 + len(inventory))

    @abstractmethod
    def build(self, config: ModelConfig, dimension: int, choices: int) -> None:
        """Make the layers. `dimension` is that of a word vector."""

    @abstractmethod
    def read(self, words: Tensor, mask: Tensor) -> Tensor:
        """[examples, ...] from word vectors [examples, words, dimension], which are 0 where `mask` is false."""

    @abstractmethod
    def next_logits(self, text: Tensor, codes: Tensor) -> Tensor:
        """[rows, choices] from rows of what `read` gave, and the choices so far [rows, 1 + steps], after a first 0."""

    @classmethod
    def create(cls, config: Config, data: TaskDataModule) -> Self:
        return cls(config.model, data.inventory, data.train.vectors.shape[1])

    @classmethod
    def restore(cls, config: Config, blueprint: dict[str, Any]) -> Self:
        return cls(config.model, inventory_of(blueprint), blueprint["dimension"])

    def blueprint(self) -> dict[str, Any]:
        return super().blueprint() | {"dimension": self.dimension}

    def encode(self, batch: Batch) -> Tensor:
        descriptions = batch.vectors[batch.tokens].split(batch.lengths.tolist())
        words = torch.nn.utils.rnn.pad_sequence(list(descriptions), batch_first=True)
        return self.read(words, (torch.arange(words.shape[1]) < batch.lengths[:, None]).to(words.device))

    def start(self, memory: Tensor, tasks: Tensor) -> State:
        return State(tasks, torch.full_like(tasks, END)[:, None])

    def advance(self, memory: Tensor, state: State, parents: Tensor, codes: Tensor) -> State:
        return State(state.tasks[parents], torch.cat([state.codes[parents], codes[:, None]], 1))

    def logits(self, memory: Tensor, state: State) -> Tensor:
        return self.next_logits(memory.index_select(0, state.tasks), state.codes)
