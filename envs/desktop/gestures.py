"""Carrying out a command on a widget."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from envs.desktop.atspi import Bus, Refused, State
from envs.desktop.screen import Target
from envs.desktop.tree import Node
from envs.desktop.view import CLICK, DOUBLE_CLICK, RIGHT_CLICK
from envs.desktop.worlds import MENU, PLUS, TAB

PARKING = (1399, 999)
"""Where the pointer rests, so that nothing shows a tooltip or is highlighted."""

_EVENTS = {CLICK: "b1c", DOUBLE_CLICK: "b1d", RIGHT_CLICK: "b3c"}


async def click(bus: Bus, target: Target, action: str, rest: Callable[[], Awaitable[None]]) -> None:
    """Mostly with the real pointer: a button pressed over the bus would block it for as long as its dialog is open."""
    node, role = target.node, target.widget.role
    if role == "document":
        await bus.press(MENU)
    elif role == "menu" or (role == "item" and target.in_menu_bar) or (role == "toggle" and node.has(State.EXPANDABLE)):
        await bus.call(node.path, "Action.DoAction", "i", 0)
        if role == "menu":  # GTK highlights the first entry, and would open its submenu a moment later.
            await bus.call(node.path, "Selection.ClearSelection")
    else:
        if node.role in ("row", "cell box"):
            await _reveal(bus, node)
            await rest()
        x, y, width, height = await bus.box(node.path)
        place = x + min(width // 2, 40), y + height // 2
        # The toolkit asks where the pointer is now, so it must stay until the application has dealt with the click.
        await bus.pointer(*place, "abs")
        await rest()
        await bus.pointer(*place, _EVENTS[action])
        await rest()
        await bus.pointer(*PARKING, "abs")


async def _reveal(bus: Bus, entry: Node) -> None:
    """Scroll a list until all of an entry shows. GTK calls the entry showing wherever it is."""
    _, top, _, height = await bus.box(entry.path)
    _, table = await bus.get(entry.path, "Accessible.Parent")
    _, start, _, room = await bus.box(table)
    if not start + height <= top <= start + room - height:  # Column headings may cover the first line.
        await bus.call(entry.path, "Component.GrabFocus")


async def expand(bus: Bus, target: Target) -> None:
    """Open a branch of a tree, as a click on its arrow does."""
    with suppress(Refused):
        if not (await bus.call(target.node.path, "Accessible.GetState"))[0] & State.EXPANDED:
            await bus.press(PLUS)


async def type_into(bus: Bus, target: Target, text: str) -> None:
    assert target.field
    await bus.call(target.field.path, "Component.GrabFocus")
    await bus.call(target.field.path, "EditableText.SetTextContents", "s", text)
    if target.widget.role == "spin":  # It takes a value when the focus leaves.
        await bus.press(TAB)
