"""The baseline that knows nothing."""

import math
import zlib
from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor

from configs.schema import Config
from datamodules.batch import Batch
from datamodules.module import TaskDataModule
from envs.commands import Command
from lightning_modules.policies.base import END
from lightning_modules.policies.inventory import InventoryPolicy, inventory_of

MEAN_LENGTH = 10


class RandomPolicy(InventoryPolicy):
    """Its likeliest next command is uniformly random, fixed by the seed, the description and the commands so far.

    Memory and state are each one random seed for each row. It has nothing to train.
    """

    seed: Tensor

    def __init__(self, inventory: Sequence[Command]) -> None:
        super().__init__(inventory)
        self.register_buffer("seed", torch.randint(2**31, ()))

    @classmethod
    def create(cls, config: Config, data: TaskDataModule) -> Self:
        return cls(data.inventory)

    @classmethod
    def restore(cls, config: Config, blueprint: dict[str, Any]) -> Self:
        return cls(inventory_of(blueprint))

    def encode(self, batch: Batch) -> Tensor:
        seeds = [zlib.crc32(example.description.encode(), int(self.seed)) for example in batch.examples]
        return torch.tensor(seeds, device=self.seed.device)

    def start(self, memory: Tensor, tasks: Tensor) -> Tensor:
        return memory[tasks]

    def advance(self, memory: Tensor, state: Tensor, parents: Tensor, codes: Tensor) -> Tensor:
        return (state[parents] * 48271 + codes) % (2**31 - 1)

    def logits(self, memory: Tensor, state: Tensor) -> Tensor:
        size = len(self.inventory) + 1
        uniform = [torch.rand(size, generator=torch.Generator().manual_seed(seed)) for seed in state.tolist()]
        # With Gumbel noise, the largest logit is a draw from the softmax of what the noise was added to.
        logits = -torch.stack(uniform).log().neg().log()
        logits[:, END] += math.log(len(self.inventory) / MEAN_LENGTH)
        return logits.to(state.device)
