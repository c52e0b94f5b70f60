"""The contract between a policy and the code that trains and decodes it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn

from configs.schema import Config
from datamodules.batch import Batch
from datamodules.module import TaskDataModule
from envs.commands import Command, Program

END = 0
"""The code that ends a program."""


class Coded(NamedTuple):
    """Programs as a policy's codes."""

    tasks: Tensor
    """[programs]: the example of the batch that each belongs to, in ascending order."""
    codes: Tensor
    """[programs, most steps], padded with END."""
    steps: Tensor
    """[programs]: how many choices made each one. The end token is a choice; being cut off is not."""


class Policy(nn.Module, ABC):
    """Proposes and scores whole commands.

    Commands cross this interface as integer codes of the policy's own choosing, so rollouts stay on the device.
    A *memory* is whatever the policy keeps of a batch's descriptions, and a *state* is whatever it keeps of some
    programs under way, one to a row. Callers look inside neither. Rows are always in ascending order of task.
    """

    draws = 1
    """How many uniform numbers `sample` needs for one command."""
    needs_context = False
    """Whether batches must carry the encoder's vector for each word in its sentence."""

    @classmethod
    @abstractmethod
    def create(cls, config: Config, data: TaskDataModule) -> Self:
        """An untrained policy. It may read the labelled training examples, and no others."""

    @classmethod
    @abstractmethod
    def restore(cls, config: Config, blueprint: dict[str, Any]) -> Self:
        """A policy of the same shape as the one that gave `blueprint`, ready for its weights."""

    @abstractmethod
    def blueprint(self) -> dict[str, Any]:
        """Plain values from which, with the settings and the weights, it can be rebuilt without the data."""

    @abstractmethod
    def code(self, command: Command) -> int:
        """Raises `KeyError` for a command that the policy cannot write."""

    @abstractmethod
    def command(self, code: int) -> Command: ...

    @abstractmethod
    def encode(self, batch: Batch) -> Any:
        """The memory of a batch. It may depend on the descriptions only."""

    @abstractmethod
    def start(self, memory: Any, tasks: Tensor) -> Any:
        """The state of one empty program for each entry of `tasks`."""

    @abstractmethod
    def advance(self, memory: Any, state: Any, parents: Tensor, codes: Tensor) -> Any:
        """The state whose row i is row `parents[i]` followed by `codes[i]`, which is never END."""

    @abstractmethod
    def propose(self, memory: Any, state: Any, width: int) -> tuple[Tensor, Tensor]:
        """The likeliest next codes and their log-probabilities, best first: both [rows, at most width]."""

    @abstractmethod
    def sample(self, memory: Any, state: Any, noise: Tensor) -> tuple[Tensor, Tensor]:
        """A random next code and its log-probability, both [rows], decided by uniform `noise` [rows, draws]."""

    @abstractmethod
    def score(self, memory: Any, programs: Coded) -> Tensor:
        """[programs, most steps]: the log-probability of each choice, with gradient, and 0 past `steps`."""

    def coded(self, tasks: Sequence[int], programs: Sequence[Program], device: torch.device) -> Coded:
        """Whole programs, each followed by the end token."""
        width = max(map(len, programs)) + 1
        codes = [[*map(self.code, program), *[END] * (width - len(program))] for program in programs]
        steps = [len(program) + 1 for program in programs]
        return Coded(*(torch.tensor(part, device=device) for part in (tasks, codes, steps)))

    def programs(self, codes: Tensor) -> list[Program]:
        """The commands of padded codes [programs, most steps], in one copy from the device."""
        lengths = (codes != END).sum(1).tolist()
        return [tuple(map(self.command, row[:length])) for row, length in zip(codes.tolist(), lengths, strict=True)]

    @contextmanager
    def steady(self) -> Iterator[None]:
        """Switch off dropout for a while. Gradients still flow."""
        was_training = self.training
        self.eval()
        for module in self.modules():
            if isinstance(module, nn.RNNBase) and not module.dropout:
                module.train(was_training)  # cuDNN has no backward pass in evaluation mode
        try:
            yield
        finally:
            self.train(was_training)


def draw(probabilities: Tensor, noise: Tensor) -> Tensor:
    """One column for each row of `probabilities`, by inverting its distribution function at `noise` [rows]."""
    cumulative = probabilities.cumsum(-1)
    columns = torch.searchsorted(cumulative, noise.unsqueeze(1) * cumulative[:, -1:], right=True)
    return columns.squeeze(1).clamp(max=probabilities.shape[1] - 1)
