"""What every corpus offers."""

from abc import ABC, abstractmethod
from pathlib import Path

from datamodules.corpus.bulk import in_bulk
from datamodules.corpus.checks import Checks
from datamodules.corpus.rows import Row
from datamodules.corpus.scenery import Scenery
from envs.example import Example
from envs.protocol import Environment

SPLITS = ("train", "val", "test")
ALL = slice(None)


class Corpus(ABC):
    """Examples in a fixed order. Reading `train` or `val` never opens `test`."""

    splits: tuple[str, ...]
    """Those of `train`, `val` and `test` that exist."""
    scenery: Scenery | None = None
    """What had to be assumed for `root`, once that has been asked for."""

    @property
    @abstractmethod
    def root(self) -> Path:
        """The folder that holds the household's scenes and catalogue."""

    @abstractmethod
    def rows(self, split: str, part: slice = ALL) -> list[Row]:
        """Part of a split as it is written, or an `InputError` if there is no such split."""

    def size(self, split: str) -> int:
        return len(self.rows(split))

    @property
    def unlabelled(self) -> int:
        """How many examples at the end of `train` came without a program."""
        return 0

    def notes(self) -> list[str]:
        """What a person should know about how the files were read."""
        return []

    @in_bulk()
    def examples(
        self,
        split: str,
        environment: Environment | None,
        *,
        start: int = 0,
        stop: int | None = None,
        programs: bool = True,
    ) -> list[Example]:
        """The slice `[start:stop]` of a split, or an `InputError` that says where it is malformed.

        The environment's grammar reads the commands and the environment checks the worlds. With None, any well-formed
        command and any world will do. With `programs=False`, no program is parsed and every `Example.program` is None.
        """
        checks = Checks(environment)
        return [checks.example(row, programs) for row in self.rows(split, slice(start, stop))]
