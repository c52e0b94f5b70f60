"""The contract between a learner and an environment, local or remote."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, Protocol, runtime_checkable

import msgspec

from envs.commands import Command, Grammar, Program


@dataclass(frozen=True, slots=True)
class World:
    """Where a program starts: a JSON value that only the environment interprets, keyed by its content."""

    value: Any = field(compare=False)
    key: str

    @classmethod
    def of(cls, value: Any) -> "World":
        return cls(value, hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest())


class Capability(StrEnum):
    """What an environment offers beyond verdicts."""

    FORKS = "forks"
    """Trying several commands after one prefix costs little more than trying one."""
    CHANGES = "changes"
    OBSERVATIONS = "observations"
    OPEN_WORLD = "open_world"
    REPAIRS = "repairs"
    """It suggests the steps that a failing command may have left unsaid."""


class Verdict(NamedTuple):
    """What became of a program. A rejection is a result like any other."""

    fail_index: int | None = None
    """The first command that failed, counted from 0."""
    reason: str | None = None
    changes: Any = None
    """On request: a JSON value for the net effect of the commands that succeeded."""
    observation: Any = None
    """On request: a JSON value for what can be seen after them."""

    @property
    def executable(self) -> bool:
        return self.fail_index is None


@dataclass(frozen=True)
class EnvironmentInfo:
    """What an environment declares about itself."""

    name: str
    fingerprint: str
    """Differs whenever a verdict might: it covers the rules and all the files that they read."""
    capabilities: frozenset[Capability]
    grammar: Grammar
    catalogue: tuple[str, ...]
    """Every argument that a command can name, sorted; empty if arguments are free text."""
    traits: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """What is true of a name in any world, such as that it can be opened. Policies may learn from it."""
    judges: bool = True
    """False only for `env=none`, which gives no verdicts."""


class Environment(Protocol):
    """Judges programs deterministically. When it cannot, it raises `ErrandsError`."""

    @property
    def info(self) -> EnvironmentInfo: ...

    def validate(self, world: World) -> None:
        """Raise `InputError` if no program could be judged in this world."""

    def open_world(self, world: World) -> World:
        """The same place with nothing known about the task. Needs `Capability.OPEN_WORLD`."""

    def check(
        self,
        world: World,
        prefix: Program,
        candidates: Sequence[Command],
        *,
        changes: bool = False,
        observation: bool = False,
    ) -> list[Verdict]:
        """One verdict for each program `(*prefix, candidate)`. If the prefix fails, they all fail there."""

    def enablers(self, world: World, program: Program, index: int) -> list[Command]:
        """A few commands, best first, that might help `program[index]` to run if inserted just before it.

        They may need enablers of their own. None undoes a state merely so that a redundant command passes. The later
        commands only show how the program names things. Needs `Capability.REPAIRS`.
        """

    def close(self) -> None: ...


class Question(NamedTuple):
    """The arguments of one `Environment.check`."""

    world: World
    prefix: Program
    candidates: Sequence[Command]
    changes: bool = False
    observation: bool = False


@runtime_checkable
class Batching(Protocol):
    """An environment for which many checks at once cost less than one after another, as over a network."""

    def check_many(self, questions: Sequence[Question]) -> list[list[Verdict]]: ...
