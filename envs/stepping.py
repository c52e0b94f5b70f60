"""The environment contract for anything that can be reset and given one command at a time."""

import hashlib
import inspect
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from envs.commands import Command, Grammar, Program
from envs.errors import EnvironmentFailure, InputError
from envs.plugins import blaming
from envs.protocol import Capability, EnvironmentInfo, Verdict, World

_OPTIONAL = {"changes": Capability.CHANGES, "observe": Capability.OBSERVATIONS, "opened": Capability.OPEN_WORLD}


class SteppedEnvironment(ABC):
    """Write `reset` and `execute`. Writing `changes`, `observe` or `opened` declares that capability.

    It resets only when the commands since the last reset are not the start of the program to judge.
    """

    grammar = Grammar()
    catalogue: Sequence[str] = ()
    """The arguments that commands can name. If empty, they are those of the training programs."""
    position: tuple[str, Program] | None = None
    """The world's key and the commands since its reset. None forces a reset."""

    @abstractmethod
    def reset(self, world: Any) -> None:
        """Go to the start of a world: a JSON value, or None for an example that has none. A bad one is `InputError`."""

    @abstractmethod
    def execute(self, command: Command) -> str | None:
        """None if the command worked. Otherwise why not, and then it must have changed nothing."""

    def changes(self) -> dict[str, list[str]]:
        """The facts that were `added` and `removed` since the reset."""
        raise NotImplementedError

    def observe(self) -> Any:
        """A JSON value for what can be seen."""
        raise NotImplementedError

    def opened(self, world: Any) -> Any:
        """The world without anything that was derived from the expert's program."""
        raise NotImplementedError

    def release(self) -> None:  # noqa: B027
        """Free what is held. A `reset` may follow."""

    @property
    def name(self) -> str:
        return type(self).__name__

    @property
    def fingerprint(self) -> str:
        """A hash of the class's file. Override it if verdicts depend on other files, programs or arguments."""
        return hashlib.sha256(self.name.encode() + Path(inspect.getfile(type(self))).read_bytes()).hexdigest()

    @cached_property
    def info(self) -> EnvironmentInfo:
        own = (name for name in _OPTIONAL if getattr(type(self), name) is not getattr(SteppedEnvironment, name))
        capabilities = frozenset(_OPTIONAL[name] for name in own)
        return EnvironmentInfo(self.name, self.fingerprint, capabilities, self.grammar, tuple(sorted(self.catalogue)))

    def close(self) -> None:
        self.position = None
        self.release()

    def validate(self, world: World) -> None:  # noqa: B027
        """Resets can be slow, so a bad world is found at its first use. Override this to refuse one on loading."""

    def open_world(self, world: World) -> World:
        with blaming(f"The environment '{self.name}'", EnvironmentFailure):
            return World.of(self.opened(world.value))

    def check(
        self,
        world: World,
        prefix: Program,
        candidates: Sequence[Command],
        *,
        changes: bool = False,
        observation: bool = False,
    ) -> list[Verdict]:
        verdicts: list[Verdict] = []
        with blaming(f"The environment '{self.name}'", EnvironmentFailure):
            for candidate in candidates:
                index, reason = self._reach(world, (*prefix, candidate))
                details = self.changes() if changes else None, self.observe() if observation else None
                verdicts.append(Verdict(index, reason, *details))
                if index is not None and index < len(prefix):
                    return verdicts[-1:] * len(candidates)
        return verdicts

    def enablers(self, world: World, program: Program, index: int) -> list[Command]:
        raise InputError(f"'{self.name}' suggests no repairs")

    def _reach(self, world: World, program: Program) -> tuple[int | None, str | None]:
        """Run the program as far as it goes. If anything raises, the position stays unknown."""
        (key, done), self.position = self.position or (None, ()), None
        if key != world.key or done != program[: len(done)]:
            self.reset(world.value)
            done = ()
        for index in range(len(done), len(program)):
            reason = self.grammar.problem(program[index]) or self.execute(program[index])
            if reason is not None:
                if not (isinstance(reason, str) and reason):
                    raise EnvironmentFailure(f"'{self.name}': execute must give None or a reason, not {reason!r}")
                self.position = world.key, program[:index]
                return index, reason
        self.position = world.key, program
        return None, None
