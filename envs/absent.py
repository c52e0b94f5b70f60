"""What stands in for an environment with `env=none`."""

from collections.abc import Sequence

from envs.commands import Command, Grammar, Program
from envs.errors import InputError
from envs.protocol import EnvironmentInfo, Verdict, World


class NoEnvironment:
    """It has a grammar to read and write commands, and judges nothing."""

    def __init__(self, grammar: Grammar) -> None:
        self.info = EnvironmentInfo("none", "none", frozenset(), grammar, (), judges=False)

    def validate(self, world: World) -> None:
        """Worlds are never used."""

    def open_world(self, world: World) -> World:
        raise InputError("env=none has no worlds.")

    def check(
        self,
        world: World,
        prefix: Program,
        candidates: Sequence[Command],
        *,
        changes: bool = False,
        observation: bool = False,
    ) -> list[Verdict]:
        raise InputError("env=none cannot run programs.")

    def enablers(self, world: World, program: Program, index: int) -> list[Command]:
        raise InputError("env=none cannot repair programs.")

    def close(self) -> None:
        """Nothing is held open."""
