"""The desktop as an environment."""

import asyncio
import hashlib
import threading
from collections.abc import Coroutine
from pathlib import Path
from typing import Any, TypeVar

from envs.commands import Command
from envs.desktop import packages
from envs.desktop.view import GRAMMAR
from envs.desktop.worlds import FIXTURES, OFFICE, Application, start_of
from envs.errors import InputError
from envs.protocol import World
from envs.stepping import SteppedEnvironment

AGENT_VERSION = 5
"""Raise it with any change to the code that changes an observation or a verdict: caches are keyed by it."""

_T = TypeVar("_T")


class Desktop(SteppedEnvironment):
    """Real applications in a sandbox, which is thrown away at every reset. Any number can run side by side."""

    grammar = GRAMMAR

    def __init__(self, applications: dict[str, Application] = OFFICE) -> None:
        try:
            from envs.desktop.agent import Agent
        except ModuleNotFoundError as error:
            raise InputError(
                f"The desktop needs the module {error.name}. In a copy of Errands, run: pip install '.[desktop]'"
            ) from error
        self._applications = applications
        own = [name for application in applications.values() for name in application.packages]
        packages.require([*packages.BASE, *own])
        self._versions = packages.installed_versions([*own, "libreoffice-*"])  # Each part adds to the menus.
        self._agent = Agent()
        self._running: tuple[asyncio.AbstractEventLoop, threading.Thread] | None = None

    @property
    def name(self) -> str:
        return "desktop"

    @property
    def fingerprint(self) -> str:
        versions = sorted(self._versions.items())
        fixtures = [(path.name, path.read_bytes()) for path in sorted(FIXTURES.iterdir())]
        return hashlib.sha256(repr((AGENT_VERSION, versions, self._applications, fixtures)).encode()).hexdigest()

    def validate(self, world: World) -> None:
        start_of(world.value, self._applications)

    def reset(self, world: Any) -> None:
        self._run(self._agent.reset(start_of(world, self._applications)))

    def execute(self, command: Command) -> str | None:
        return self._run(self._agent.execute(command))

    def observe(self) -> Any:
        return self._agent.instance.view.observation()

    def screenshot(self, path: Path) -> None:
        """Save the screen as it is after the last check, as a PNG file."""
        from envs.desktop.screenshot import save_screenshot

        save_screenshot(self._agent.instance.sandbox.root / "run/Xvfb_screen0", path)

    def release(self) -> None:
        if self._running:
            self._run(self._agent.stop())
            (loop, thread), self._running = self._running, None
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()

    def _run(self, work: Coroutine[Any, Any, _T]) -> _T:
        """The agent has a thread of its own, because a sandbox dies with the thread that started it."""
        if self._running is None:
            loop = asyncio.new_event_loop()
            self._running = loop, threading.Thread(target=loop.run_forever, name="desktop", daemon=True)
            self._running[1].start()
        future = asyncio.run_coroutine_threadsafe(work, self._running[0])
        try:
            return future.result()
        finally:
            future.cancel()
