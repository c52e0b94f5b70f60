"""One pass through an application, from its reset."""

from collections.abc import Sequence
from typing import Protocol

from envs.commands import Command, Program
from envs.desktop.view import LOOK, View
from envs.protocol import Verdict, World


class Observer(Protocol):
    def check(
        self, world: World, prefix: Program, candidates: Sequence[Command], *, observation: bool = False
    ) -> list[Verdict]: ...


class Screen:
    def __init__(self, observer: Observer, world: World) -> None:
        self._observer, self._world = observer, world
        self._done: Program = ()
        self.reason: str | None = None
        """Why the last command failed, if it did."""
        self.do(LOOK)

    def do(self, command: Command) -> View | None:
        """The view after the command, or None if it failed."""
        (verdict,) = self._observer.check(self._world, self._done, [command], observation=True)
        self.view, self.reason = View.of(verdict.observation), verdict.reason
        if not verdict.executable:
            return None
        self._done += (command,)
        return self.view
