"""Batches: which tasks each device gets at each step, and the tensors that describe them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from envs.example import Example


@dataclass(frozen=True)
class Tasks:
    """The examples of one split with their text features."""

    examples: Sequence[Example]
    vectors: np.ndarray
    """[words, dimension]"""
    tokens: Sequence[np.ndarray]
    """For each example, rows of `vectors`."""
    nouns: Sequence[Mapping[str, frozenset[str]]]
    """For each example, its nouns and the objects that are similar to each."""
    context: Sequence[np.ndarray] | None = None
    """For each example, [words, dimension]: the encoder's vector for each word in its sentence."""


@dataclass(frozen=True)
class Batch:
    """One device's share of a step.

    A device with no share gets a stand-in example, so that it still takes part in the step. `rows` is then empty,
    and nothing computed from the example may count.
    """

    examples: list[Example]
    nouns: list[Mapping[str, frozenset[str]]]
    vectors: Tensor
    """[distinct words, dimension]"""
    tokens: Tensor
    """[sum of lengths]: rows of `vectors`, one description after another."""
    lengths: Tensor
    """[examples], always on the CPU."""
    rows: range
    """Where the examples stand in the step's global batch."""
    global_size: int
    global_start: int
    """How many tasks came before this step in the epoch."""
    context: Tensor | None = None
    """float16 [sum of lengths, dimension], if the policy asks for it and the text source is an encoder."""

    def to(self, device: torch.device, non_blocking: bool = False) -> "Batch":
        vectors, tokens = (part.to(device, non_blocking=non_blocking) for part in (self.vectors, self.tokens))
        context = None if self.context is None else self.context.to(device, non_blocking=non_blocking)
        return replace(self, vectors=vectors, tokens=tokens, context=context)


@dataclass(frozen=True)
class Batches:
    """One device's batches for one pass over `order`. Every device gets equally many, and no task counts twice."""

    tasks: Tasks
    order: np.ndarray
    batch_size: int
    rank: int = 0
    world_size: int = 1

    def __len__(self) -> int:
        return -(-len(self.order) // self.batch_size)

    def __iter__(self) -> Iterator[Batch]:
        for start in range(0, len(self.order), self.batch_size):
            step = self.order[start : start + self.batch_size]
            rows = range(self.rank, len(step), self.world_size)
            chosen = step[self.rank :: self.world_size].tolist() or [int(step[0])]
            tokens = [self.tasks.tokens[index] for index in chosen]
            words, renumbered = np.unique(np.concatenate(tokens), return_inverse=True)
            context = self.tasks.context and np.concatenate([self.tasks.context[index] for index in chosen])
            yield Batch(
                examples=[self.tasks.examples[index] for index in chosen],
                nouns=[self.tasks.nouns[index] for index in chosen],
                vectors=torch.from_numpy(self.tasks.vectors[words]),
                tokens=torch.from_numpy(renumbered),
                lengths=torch.tensor([len(description) for description in tokens]),
                rows=rows,
                global_size=len(step),
                global_start=start,
                context=torch.from_numpy(context) if isinstance(context, np.ndarray) else None,
            )
