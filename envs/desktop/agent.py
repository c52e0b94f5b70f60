"""Keeping an application running: resets, and recovery from a crash or a hang."""

import asyncio
import signal
from contextlib import suppress

from dbus_fast import DBusError

from envs.commands import Command
from envs.desktop.atspi import Refused
from envs.desktop.instance import Instance
from envs.desktop.view import View
from envs.desktop.worlds import Start
from envs.errors import EnvironmentFailure

_START_SECONDS = 300
_COMMAND_SECONDS = 60
_KILLED = 128 + signal.SIGKILL
_BREAKDOWNS = (DBusError, EnvironmentFailure, EOFError, OSError, Refused)
"""Timeouts are among the `OSError`s."""


class Agent:
    """Tries a start or a command that breaks down once more, in a new sandbox, before it gives up."""

    def __init__(self) -> None:
        self._instance: Instance | None = None
        self._first_views: dict[Start, View] = {}

    @property
    def instance(self) -> Instance:
        if self._instance is None:
            raise EnvironmentFailure("The desktop is not running: check a command first.")
        return self._instance

    async def reset(self, start: Start) -> None:
        if self._instance and self._instance.start == start:
            with suppress(*_BREAKDOWNS):
                if await asyncio.wait_for(self._instance.rewind(self._first_views[start]), _COMMAND_SECONDS):
                    return
        try:
            await self._restart(start)
        except _BREAKDOWNS:
            try:
                await self._restart(start)
            except _BREAKDOWNS as error:
                raise _failure("starting", error) from error

    async def execute(self, command: Command) -> str | None:
        """An application that crashes at the same command twice has simply exited."""
        start, done = self.instance.start, self.instance.done
        with suppress(*_BREAKDOWNS):
            reason = await self._step(command)
            if not self.instance.sandbox.status() or self.instance.done == done:
                return reason
        try:
            await self._restart(start)
            for earlier in done:
                if problem := await self._step(earlier):
                    raise EnvironmentFailure(f"on a second try, {problem}")
            before, reason = self.instance.sandbox.status(), await self._step(command)
            if before or self.instance.sandbox.status() == _KILLED:
                raise EnvironmentFailure("the application crashed or was killed")
        except _BREAKDOWNS as error:
            self._stop_instance()
            raise _failure(f"at {command.action} {' '.join(command.arguments)}", error) from error
        return reason

    async def stop(self) -> None:
        self._stop_instance()

    async def _step(self, command: Command) -> str | None:
        return await asyncio.wait_for(self.instance.execute(command), _COMMAND_SECONDS)

    async def _restart(self, start: Start) -> None:
        self._stop_instance()
        instance = Instance(start)
        try:
            await asyncio.wait_for(instance.prepare(self._first_views.get(start)), _START_SECONDS)
        except BaseException:
            instance.stop()
            raise
        self._instance, self._first_views[start] = instance, instance.view

    def _stop_instance(self) -> None:
        if self._instance:
            self._instance.stop()
        self._instance = None


def _failure(when: str, error: Exception) -> EnvironmentFailure:
    cause = "the application stopped answering" if isinstance(error, TimeoutError) else str(error) or repr(error)
    return EnvironmentFailure(f"The desktop broke down twice {when}: {cause}")
