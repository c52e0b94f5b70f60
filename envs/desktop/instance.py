"""One run of an application, in a sandbox of its own."""

import asyncio
from contextlib import suppress
from functools import partial

from envs.commands import Command, Program
from envs.desktop import gestures
from envs.desktop.atspi import Bus, Refused, State
from envs.desktop.idleness import wait_until_idle
from envs.desktop.sandbox import UID, Sandbox
from envs.desktop.screen import Screen, Target
from envs.desktop.tree import Reader
from envs.desktop.view import CLICK, EXITED, LOOK, TYPE, View
from envs.desktop.worlds import ESCAPE, FIXTURES, Start
from envs.errors import EnvironmentFailure

MAX_TYPED = 1000

_BRIEF_QUIET = 0.025
_SHORT_QUIET = 0.04
_LONG_QUIET = 0.45
"""LibreOffice swaps its toolbars and sidebar panels on timers of about 0.3 s."""
_TOOLBAR_QUIET = 0.7
"""It enables and disables their buttons later still."""
_NEW_MENU_SECONDS = 0.5
"""GTK takes an earlier click for the end of the one that opened the menu."""
_PATIENCE = 5.0
_GLANCES = 8
_VARIABLES = {
    "AT_SPI_BUS_ADDRESS": "unix:path=/run/bus",
    "DBUS_SESSION_BUS_ADDRESS": "disabled:",
    "DISPLAY": ":0",
    "GDK_GL": "disable",
    "GIO_USE_VFS": "local",
    "GSETTINGS_BACKEND": "memory",
    "GTK_USE_PORTAL": "0",
    "LANG": "C.UTF-8",
    "SAL_DISABLE_CUPS": "1",
    "SAL_DISABLE_OPENCL": "1",
    "SAL_USE_VCLPLUGIN": "gtk3",
    "TZ": "UTC",
    "XDG_RUNTIME_DIR": "/run",
}


class Instance:
    """Making one starts the application; `prepare` waits for it."""

    def __init__(self, start: Start) -> None:
        self.start = start
        self.done: Program = ()
        """The commands that have had an effect."""
        script = (FIXTURES / "start.sh").read_text()
        self.sandbox = Sandbox(script, start.files(), {**_VARIABLES, "APPLICATION": start.command})
        self._bus: Bus | None = None
        self._screen: Screen | None = None
        self._entered: dict[str, str] = {}
        self._opener: Target | None = None
        self._only_menus = True

    @property
    def view(self) -> View:
        return self._screen.view if self._screen else EXITED

    @property
    def bus(self) -> Bus:
        assert self._bus
        return self._bus

    async def prepare(self, settled: View | None) -> None:
        """Wait for the document, and make the world's selection in it.

        `settled` is the view that an earlier start came to rest at. Once it shows, there is no more to wait for.
        """
        while not await self._has_window():
            if (status := self.sandbox.status()) is not None:
                raise EnvironmentFailure(f"The desktop did not start (status {status}): {self.sandbox.log()}")
        await self.bus.pointer(*gestures.PARKING, "abs")
        for keys in self.start.keys:
            await self.bus.press(*keys)
        for quiet in (*[_SHORT_QUIET] * (_GLANCES if settled else 0), _LONG_QUIET):
            await self._rest(quiet)
            await self._look()
            if self.view == settled:
                break

    async def rewind(self, first: View) -> bool:
        """Go back to the start if nothing has happened but the opening of menus. Gives whether `first` is back."""
        if self._only_menus and self._screen and self._screen.popup:
            await self.bus.call(self._screen.popup.path, "Selection.ClearSelection")
            await self.bus.press(ESCAPE)  # The menu bar still holds the pointer, and would swallow the next click.
            await self._rest(_SHORT_QUIET)
            await self._look()
        if not self._only_menus or self.view != first or self.sandbox.status() is not None:
            return False
        self.done = ()
        return True

    async def execute(self, command: Command) -> str | None:
        """Carry the command out and wait for its effects, or say why it cannot be done."""
        if command == LOOK:
            return None
        target = self._screen.targets.get(command.arguments[0]) if self._screen else None
        if target is None:
            return f"there is no '{command.arguments[0]}' on the screen"
        if problem := _problem(command, target):
            return problem
        if target.late:
            await self._rest(_TOOLBAR_QUIET)
            if not (await self.bus.call(target.node.path, "Accessible.GetState"))[0] & State.SENSITIVE:
                return f"'{target.widget.id}' is disabled"
        self.done += (command,)
        self._only_menus &= target.widget.role == "menu"
        try:
            await self._act(command, target)
        except Refused:
            if not await self._has_ended():
                raise
        await self._settle(target)
        return None

    def stop(self) -> None:
        if self._bus:
            self._bus.close()
        self.sandbox.stop()

    async def _act(self, command: Command, target: Target) -> None:
        if command.action == TYPE and target.field:
            self._entered[target.field.path] = command.arguments[1]
            await gestures.type_into(self.bus, target, command.arguments[1])
            return
        if target.widget.role == "option" and self._opener:
            self._entered[self._opener.node.path] = target.widget.label
        self._opener = target if target.widget.role == "combo" else None
        if target.widget.role == "item" and not target.in_menu_bar:
            await asyncio.sleep(_NEW_MENU_SECONDS)
        await gestures.click(self.bus, target, command.action, partial(self._rest, _BRIEF_QUIET))
        if command.action == CLICK and target.widget.role == "row" and target.node.has(State.EXPANDABLE):
            await gestures.expand(self.bus, target)

    async def _settle(self, target: Target) -> None:
        await self._rest(_SHORT_QUIET)
        if target.widget.role != "menu" and not await self._covered():
            await self._rest(_LONG_QUIET)
        await self._look()

    async def _covered(self) -> bool:
        with suppress(Refused):
            return await self._reader.covered()
        return False

    async def _look(self) -> None:
        """Read the screen. While there is no window, the application is either about to show one or about to exit."""
        while self.sandbox.status() is None:
            with suppress(Refused):
                if await self.bus.find_application() and (front := await self._reader.front()):
                    self._screen = Screen(*front, self._entered, self._opener.widget.label if self._opener else "")
                    return
            await self._rest(_SHORT_QUIET)
        self._screen = None

    async def _has_ended(self) -> bool:
        await self._rest(_LONG_QUIET)
        return self.sandbox.status() is not None

    async def _has_window(self) -> bool:
        await asyncio.sleep(0.05)
        await self._rest(_SHORT_QUIET)
        if self._bus is None:
            try:
                self._bus = await Bus.connect(self.sandbox.root / "run/bus", UID)
            except (FileNotFoundError, ConnectionRefusedError):
                return False
            self._reader = Reader(self._bus)
        with suppress(Refused):
            return await self.bus.find_application() and self.start.document in await self._reader.active_title()
        return False

    async def _rest(self, quiet: float) -> None:
        await wait_until_idle(self.sandbox.root / "proc", quiet, _PATIENCE)


def _problem(command: Command, target: Target) -> str | None:
    widget = target.widget
    if not widget.enabled:
        return f"'{widget.id}' is disabled"
    if command.action not in widget.accepts:
        return f"'{widget.id}' takes {' or '.join(widget.accepts)}, not {command.action}"
    if command.action == TYPE and not (command.arguments[1].isprintable() and len(command.arguments[1]) <= MAX_TYPED):
        return f"the text to type must be one printable line of at most {MAX_TYPED} characters"
    return None
