"""The baseline that answers with the programs of the nearest training descriptions."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from configs.schema import Config
from datamodules.batch import Batch, Batches
from datamodules.module import TaskDataModule
from envs.commands import Command
from lightning_modules.policies.inventory import InventoryPolicy, inventory_of

_SHARPNESS = 8


class State(NamedTuple):
    weights: Tensor
    """[rows, neighbours]: 0 for those whose program began differently."""
    rest: Tensor
    """[rows, neighbours, steps]: their codes from here on."""


class RetrievalPolicy(InventoryPolicy):
    """A mixture of the neighbours' programs, weighted by the softmax of their cosines. It has nothing to train."""

    needs_context = True
    sentences: Tensor
    experts: Tensor

    def __init__(self, neighbours: int, inventory: Sequence[Command], count: int, dimension: int, steps: int) -> None:
        super().__init__(inventory)
        self.neighbours = min(neighbours, count)
        self.register_buffer("sentences", torch.zeros(count, dimension))
        self.register_buffer("experts", torch.zeros(count, steps, dtype=torch.long))

    @classmethod
    def create(cls, config: Config, data: TaskDataModule) -> Self:
        programs = [example.program or () for example in data.labelled]
        shape = len(programs), data.train.vectors.shape[1], max(map(len, programs)) + 1
        policy = cls(config.model.neighbours, data.inventory, *shape)
        policy.sentences = torch.cat(
            [_sentences(batch) for batch in Batches(data.train, np.arange(len(programs)), 256)]
        )
        policy.experts = policy.coded(range(len(programs)), programs, torch.device("cpu")).codes
        return policy

    @classmethod
    def restore(cls, config: Config, blueprint: dict[str, Any]) -> Self:
        shape = blueprint["examples"], blueprint["dimension"], blueprint["steps"]
        return cls(config.model.neighbours, inventory_of(blueprint), *shape)

    def blueprint(self) -> dict[str, Any]:
        (examples, dimension), steps = self.sentences.shape, self.experts.shape[1]
        return super().blueprint() | {"examples": examples, "dimension": dimension, "steps": steps}

    def encode(self, batch: Batch) -> State:
        cosines, nearest = (_sentences(batch) @ self.sentences.T).float().topk(self.neighbours)
        return State((_SHARPNESS * cosines).softmax(1), self.experts[nearest])

    def start(self, memory: State, tasks: Tensor) -> State:
        return State(memory.weights[tasks], memory.rest[tasks])

    def advance(self, memory: State, state: State, parents: Tensor, codes: Tensor) -> State:
        rest = state.rest[parents]
        return State(state.weights[parents] * (rest[..., 0] == codes[:, None]), rest.roll(-1, 2))

    def logits(self, memory: State, state: State) -> Tensor:
        mass = state.weights.new_zeros(len(state.weights), len(self.inventory) + 1)
        return mass.scatter_add_(1, state.rest[..., 0], state.weights).log()


def _sentences(batch: Batch) -> Tensor:
    """[examples, dimension]: the direction of each description's mean word."""
    words = batch.vectors[batch.tokens] if batch.context is None else batch.context.float()
    owners = torch.arange(len(batch.lengths)).repeat_interleave(batch.lengths).to(words.device)
    return functional.normalize(words.new_zeros(len(batch.lengths), words.shape[1]).index_add_(0, owners, words))
