"""The part of the AT-SPI protocol that the agent uses."""

import asyncio
from enum import IntFlag
from pathlib import Path
from typing import Any, NamedTuple

from dbus_fast import Message, MessageType
from dbus_fast.aio import MessageBus
from dbus_fast.auth import AuthExternal

ROOT = "/org/a11y/atspi/accessible/root"

_REGISTRY = "org.a11y.atspi.Registry"
_DEVICES = "/org/a11y/atspi/registry/deviceeventcontroller"
_CALLS_IN_FLIGHT = 32
"""Many more fill the socket, and the library then drops the connection."""


class State(IntFlag):
    ACTIVE = 1 << 1
    CHECKED = 1 << 4
    EDITABLE = 1 << 7
    EXPANDABLE = 1 << 9
    EXPANDED = 1 << 10
    FOCUSED = 1 << 12
    MODAL = 1 << 16
    PRESSED = 1 << 20
    SELECTED = 1 << 23
    SENSITIVE = 1 << 24
    SHOWING = 1 << 25
    VISIBLE = 1 << 30
    MANAGES_DESCENDANTS = 1 << 31


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int


class Refused(Exception):
    """An object is gone, or lacks the interface that was called."""


class Bus:
    """A connection to the accessibility bus of a desktop with one application."""

    def __init__(self, connection: MessageBus) -> None:
        self._connection = connection
        self._slots = asyncio.Semaphore(_CALLS_IN_FLIGHT)
        self._application = ""

    @classmethod
    async def connect(cls, socket: Path, uid: int) -> "Bus":
        return cls(await MessageBus(f"unix:path={socket}", auth=AuthExternal(uid)).connect())

    def close(self) -> None:
        """Hang up before the other end does, which the library would log as an error."""
        self._connection.disconnect()

    async def find_application(self) -> bool:
        """Whether an application has registered. Later calls go to it."""
        applications = await self._send(_REGISTRY, ROOT, "org.a11y.atspi.Accessible", "GetChildren")
        self._application = applications[0][0] if applications else ""
        return bool(applications)

    async def call(self, path: str, method: str, signature: str = "", *arguments: Any) -> Any:
        """Call a method such as `Action.DoAction`."""
        interface, member = method.split(".")
        return await self._send(self._application, path, f"org.a11y.atspi.{interface}", member, signature, *arguments)

    async def get(self, path: str, name: str) -> Any:
        """Read a property such as `Accessible.Name`."""
        interface, member = f"org.a11y.atspi.{name}".rsplit(".", 1)
        properties = "org.freedesktop.DBus.Properties"
        return (await self._send(self._application, path, properties, "Get", "ss", interface, member)).value

    async def children(self, path: str) -> list[str]:
        return [child for _, child in await self.call(path, "Accessible.GetChildren")]

    async def box(self, path: str) -> Box:
        """Where an object is on the screen."""
        return Box(*await self.call(path, "Component.GetExtents", "u", 0))

    async def pointer(self, x: int, y: int, event: str) -> None:
        """`abs` moves there; `b1c`, `b1d` and `b3c` click, double-click and right-click."""
        await self._device("GenerateMouseEvent", "iis", x, y, event)

    async def press(self, *keycodes: int) -> None:
        """Press keys together."""
        for kind, codes in enumerate((keycodes, keycodes[::-1])):
            for code in codes:
                await self._device("GenerateKeyboardEvent", "isu", code, "", kind)

    async def _device(self, member: str, signature: str, *arguments: Any) -> None:
        await self._send(_REGISTRY, _DEVICES, "org.a11y.atspi.DeviceEventController", member, signature, *arguments)

    async def _send(self, to: str, path: str, interface: str, member: str, signature: str = "", *body: Any) -> Any:
        async with self._slots:
            message = Message(to, path, interface, member, signature=signature, body=list(body), validate=False)
            reply = await self._connection.call(message)
        if reply.message_type is MessageType.ERROR:
            raise Refused(f"{member}: {reply.error_name}")
        return reply.body[0] if reply.body else None
