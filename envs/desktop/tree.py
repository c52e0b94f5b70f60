"""Reading the showing part of an application's accessibility tree."""

import asyncio
from collections.abc import Awaitable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from envs.desktop.atspi import ROOT, Bus, Refused, State
from envs.desktop.captions import caption_of

MAX_ROWS = 100
"""A list shows this many entries at most, scrolled into view or not."""

TABLES = frozenset({"table", "tree table"})
FIELDS = frozenset({"text", "password text", "spin button"})
DIALOGS = frozenset({"dialog", "alert", "file chooser"})

_MAX_COLUMNS = 4
_IGNORED = frozenset({"ruler", "scroll bar", "separator", "status bar", "statusbar", "tool tip"})
_UNNAMED = frozenset({"filler", "menu bar", "page tab list", "root pane", "scroll pane", "split pane", "viewport"})
_LEAVES = FIELDS | {
    "check box",
    "check menu item",
    "label",
    "list item",
    "menu item",
    "radio button",
    "radio menu item",
}
_LABELLED_BY, _CHILD_OF = 2, 7
_T = TypeVar("_T")


@dataclass(slots=True)
class Node:
    path: str
    """The object's address on the bus, which differs from one run to the next."""
    role: str
    states: int
    name: str = ""
    hint: str = ""
    """For an object with no name, its label or tooltip. For a row, its parent's address."""
    caption: str = ""
    """The label that stands before it on the screen, if it is or holds a field with no name."""
    text: str | None = None
    children: list["Node"] = field(default_factory=list)

    def has(self, state: State) -> bool:
        return bool(self.states & state.value)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


class Reader:
    """Reads one run of an application. A table's children are its rows, and theirs the cells."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._roles: dict[str, str] = {}

    async def front(self) -> tuple[Node, Node | None] | None:
        """The front window and the menu or list that is open over it, in which case the window is left unread."""
        windows = await self._windows()
        if not (main := [window for window in windows if window.role != "window"]):
            return None
        window = max(reversed(main), key=lambda one: (one.has(State.MODAL), one.role in DIALOGS, one.has(State.ACTIVE)))
        window.name = await self._bus.get(window.path, "Accessible.Name")
        for popup in reversed(windows):
            if popup.role == "window" and popup.has(State.ACTIVE):
                return window, await self._fill(popup, frozenset())
        if window.role == "frame":
            for node in (await self._fill(window, frozenset({"root pane"}))).walk():
                if node.role == "menu bar" and any(menu.has(State.SELECTED) for menu in node.children):
                    return window, node
        return await self._fill(window, frozenset()), None

    async def covered(self) -> bool:
        """Whether a dialog, a context menu or a list is open."""
        windows = await self._windows()
        return any(one.role in DIALOGS or (one.role == "window" and one.has(State.ACTIVE)) for one in windows)

    async def active_title(self) -> str:
        active = [window for window in await self._windows() if window.has(State.ACTIVE)]
        return str(await self._bus.get(active[0].path, "Accessible.Name")) if active else ""

    async def _windows(self) -> list[Node]:
        windows = await _present(self._head(path) for path in await self._bus.children(ROOT))
        return [window for window in windows if window.has(State.SHOWING)]

    async def _head(self, path: str) -> Node:
        if path not in self._roles:
            self._roles[path] = await self._bus.call(path, "Accessible.GetRoleName")
        return Node(path, self._roles[path], (await self._bus.call(path, "Accessible.GetState"))[0])

    async def _read(self, path: str, skipped: frozenset[str]) -> Node | None:
        node = await self._head(path)
        if node.role in _IGNORED or node.role in skipped:
            return None
        if not node.has(State.SHOWING):
            # LibreOffice builds a combo box from a button and a field, beside a hidden real one that has the label.
            return await self._name(node) if node.role == "combo box" else None
        # Under a root pane, LibreOffice keeps an invisible copy of the menu bar.
        return await self._fill(await self._name(node), skipped | {"menu bar"} if node.role == "root pane" else skipped)

    async def _name(self, node: Node) -> Node:
        if node.role not in _UNNAMED:
            node.name = await self._bus.get(node.path, "Accessible.Name")
        if node.role in FIELDS or node.role in TABLES or node.role == "combo box":
            if label := await self._related(node.path, _LABELLED_BY):
                node.hint = await self._bus.get(label, "Accessible.Name")
        elif not node.name and node.role in ("panel", "push button", "toggle button"):
            node.hint = await self._bus.get(node.path, "Accessible.Description")
        if node.role in FIELDS:
            node.text = await self._bus.call(node.path, "Text.GetText", "ii", 0, -1)
        return node

    async def _fill(self, node: Node, skipped: frozenset[str]) -> Node:
        closed = node.name and node.role in ("menu", "page tab") and not node.has(State.SELECTED)
        if closed or node.role in _LEAVES or node.role.startswith("document"):
            return node
        if node.role in TABLES:
            with suppress(Refused):
                node.children = await self._rows(node)
        elif not node.has(State.MANAGES_DESCENDANTS) or await self._count(node) <= MAX_ROWS:
            node.children = await _present(self._read(path, skipped) for path in await self._bus.children(node.path))
            await self._caption(node.children)
        return node

    async def _caption(self, siblings: list[Node]) -> None:
        labels = [node for node in siblings if node.role == "label" and node.name]
        if not (fields := [node for node in siblings if labels and any(map(_is_nameless, node.walk()))]):
            return
        boxes = await asyncio.gather(*(self._bus.box(node.path) for node in (*labels, *fields)))
        names = {box: label.name for box, label in zip(boxes, labels, strict=False)}
        for node, box in zip(fields, boxes[len(labels) :], strict=True):
            node.caption = caption_of(box, names)

    async def _count(self, node: Node) -> int:
        return int(await self._bus.get(node.path, "Accessible.ChildCount"))

    async def _rows(self, table: Node) -> list[Node]:
        height = min(await self._bus.get(table.path, "Table.NRows"), MAX_ROWS)
        width = min(await self._bus.get(table.path, "Table.NColumns"), _MAX_COLUMNS)
        rows = await _present(self._row(table, row, width) for row in range(height))
        if any(row.has(State.EXPANDED) for row in rows):
            parents = await asyncio.gather(*(self._related(row.path, _CHILD_OF) for row in rows))
            for row, parent in zip(rows, parents, strict=True):
                row.hint = parent
        return rows

    async def _row(self, table: Node, row: int, width: int) -> Node | None:
        """A row stands for its first cell with text. Its children are the check boxes before that."""
        boxes = []
        for column in range(width):
            _, path = await self._bus.call(table.path, "Table.GetAccessibleAt", "ii", row, column)
            name = await self._bus.get(path, "Accessible.Name")
            for part in [] if name else await self._bus.children(path) or [path]:
                name = name or await self._bus.get(part, "Accessible.Name")
                if not name and await self._is_box(part):
                    boxes.append(Node(path, "cell box", (await self._bus.call(part, "Accessible.GetState"))[0]))
            if name:
                return Node(path, "row", (await self._bus.call(path, "Accessible.GetState"))[0], name, children=boxes)
        return None

    async def _is_box(self, cell: str) -> bool:
        with suppress(Refused):
            if any(action[0].lower() == "toggle" for action in await self._bus.call(cell, "Action.GetActions")):
                return bool((await self._bus.box(cell)).width)  # Unused ones are flat.
        return False

    async def _related(self, path: str, relation: int) -> str:
        relations = await self._bus.call(path, "Accessible.GetRelationSet")
        return next((targets[0][1] for kind, targets in relations if kind == relation and targets), "")


def _is_nameless(node: Node) -> bool:
    return not node.hint and (
        node.role in TABLES or node.role == "combo box" or (node.role in FIELDS and not node.name)
    )


async def _present(reads: Iterable[Awaitable[_T | None]]) -> list[_T]:
    """The results, without those of objects that vanished while they were read."""
    results = await asyncio.gather(*reads, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException) and not isinstance(result, Refused):
            raise result
    return [result for result in results if result is not None and not isinstance(result, BaseException)]
