"""What every corpus offers."""

from pathlib import Path
from typing import Protocol

from envs.example import Example
from envs.protocol import Environment

SPLITS = ("train", "val", "test")


class Corpus(Protocol):
    """Examples in a fixed order. Reading one split never opens another split's examples."""

    @property
    def root(self) -> Path:
        """The folder that holds the household's scenes and catalogue."""

    @property
    def splits(self) -> tuple[str, ...]:
        """Those of `train`, `val` and `test` that exist."""

    def size(self, split: str) -> int: ...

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
