"""Turning an accessibility tree into a view with stable names and nothing volatile."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from envs.desktop.atspi import State
from envs.desktop.tree import DIALOGS, FIELDS, TABLES, Node
from envs.desktop.view import CLICK, DOUBLE_CLICK, RIGHT_CLICK, TYPE, View, Widget

_MAX_TEXT = 200
_CLOCK = re.compile(r"\b\d{1,2}/\d{1,2}/\d{2,4}\b|\b\d{1,2}:\d\d:\d\d( [AP]M)?\b")
_SHORTCUT = re.compile(r"\s*\((Ctrl|Shift|Alt|F\d)[^()]*\)$")
_COMBOS = (["combo box", "toggle button"], ["combo box", "text", "toggle button"])
"""The parts of a LibreOffice combo box."""
_SWITCHES = {"check box": "check", "radio button": "radio", "toggle button": "toggle"}


class Target(NamedTuple):
    """The objects behind a widget."""

    widget: Widget
    node: Node
    """What is clicked."""
    field: Node | None = None
    """What is typed into."""
    in_menu_bar: bool = False
    """It is an entry of the menu bar's open menus, not of a context menu or a button's menu."""
    late: bool = False
    """It is on a main window's toolbar, whose values and greying trail the document, and are left out of the view."""


class _Place(NamedTuple):
    """What an object takes from those around it."""

    group: str = ""
    menu: str = ""
    tooltip: str = ""
    toolbar: bool = False


class Screen:
    """The view of a window, and the target of each widget in it.

    `entered` holds what commands have typed or chosen, by the object's path. It is never masked as a clock, and it is
    the only source for the value of a LibreOffice drop-down list, which the application does not publish.
    """

    def __init__(self, window: Node, popup: Node | None, entered: Mapping[str, str], opener: str = "") -> None:
        self.targets: dict[str, Target] = {}
        self.popup = popup
        self._entered = entered
        self._uses: Counter[str] = Counter()
        bars = [node for node in window.walk() if node.role == "tool bar" and window.role == "frame"]
        self._late = {node.path for bar in bars for node in bar.walk()}
        self._in_menu_bar = popup is not None and popup.role == "menu bar"
        self._visit(popup or window, _Place(opener if popup and not self._in_menu_bar else ""))
        title = _plain(window.name)
        if window.role == "alert":
            title = _plain(" ".join([title, *(node.name for node in window.walk() if node.role == "label")]))
        self.view = View(title, window.role in DIALOGS, tuple(target.widget for target in self.targets.values()))

    def _visit(self, node: Node, place: _Place, caption: str = "") -> None:
        """`caption` is that of a box which holds only this, the last resort for a field with no name."""
        label, caption = _plain(node.name), _plain(node.caption) or caption
        if "menu" in node.role and node.role != "menu bar" and label:
            place = self._menu_entry(node, label, place)
        elif node.role in TABLES:
            self._rows(node, _plain(node.hint) or caption or place.group)
            return
        elif sorted(child.role for child in node.children) in _COMBOS:
            self._combo(node, place, caption)
            return
        elif node.role == "combo box" and node.has(State.SHOWING):
            field = next((child for child in node.children if child.role == "text"), None)
            state, accepts = (self._value(field), (CLICK, TYPE)) if field else (label, (CLICK,))
            self._add(node, "combo", _plain(node.hint) or caption, place.group, state, accepts, field=field)
            return
        elif node.role in FIELDS and node.has(State.EDITABLE):
            role = "spin" if node.role == "spin button" else "text"
            label = _plain(node.hint) or label or caption or place.tooltip
            self._add(node, role, label, place.group, self._value(node), (TYPE,), field=node)
        elif node.role == "push button" or node.role in _SWITCHES:
            self._button(node, label or place.tooltip or _plain(node.hint), place)
        elif node.role == "page tab" and label:
            self._add(node, "tab", label, "", node.has(State.SELECTED))
        elif node.role == "list item" and label:
            self._add(node, "option", label, place.group, node.has(State.SELECTED))
        elif node.role.startswith("document") and not place.group:
            self._add(node, "document", "", "", None, (RIGHT_CLICK,))
        elif node.role == "tool bar":
            place = place._replace(group=label or place.group, toolbar=True)
        elif node.role == "panel" and place.toolbar:
            place = place._replace(tooltip=_SHORTCUT.sub("", label or _plain(node.hint)) or place.tooltip)
        elif node.role == "panel" and any(child.name == node.name for child in node.children):
            place = place._replace(group=label or place.group)
        for child in node.children:
            self._visit(child, place, caption if len(node.children) == 1 else "")

    def _menu_entry(self, node: Node, label: str, place: _Place) -> _Place:
        state: bool | None
        if node.role == "menu":
            role, state = "menu", bool(node.children)
        else:
            role, state = "item", node.has(State.CHECKED) or None
        self._add(node, role, label, place.group, state, name=f"menu:{place.menu}{label}")
        return _Place(label, f"{place.menu}{label}/")

    def _button(self, node: Node, label: str, place: _Place) -> None:
        if not label:
            return
        if node.role == "push button" or place.toolbar:
            self._add(node, "button", label, place.group, None)
        else:
            self._add(node, _SWITCHES[node.role], label, place.group, node.has(State.CHECKED))

    def _combo(self, box: Node, place: _Place, caption: str) -> None:
        parts = {child.role: child for child in box.children}
        hidden, button, field = parts["combo box"], parts["toggle button"], parts.get("text")
        label = _plain(hidden.hint) or _plain(button.name) or caption or place.tooltip
        if field is None:
            self._add(button, "combo", label, place.group, self._entered.get(button.path))
        else:
            self._add(button, "combo", label, place.group, self._value(field), (CLICK, TYPE), field=field)

    def _rows(self, table: Node, group: str) -> None:
        names = {row.path: _plain(row.name) for row in table.children}
        for row in table.children:
            if not (label := names[row.path]):
                continue
            parent = names.get(row.hint)
            if self.popup:
                self._add(row, "option", label, group, row.has(State.SELECTED))
            elif row.children:
                for box in row.children:
                    self._add(box, "check", label, parent or group, box.has(State.CHECKED))
            else:
                name = f"row:{parent or group}/{label}" if parent or group else None
                accepts = (CLICK, DOUBLE_CLICK, RIGHT_CLICK)
                self._add(row, "row", label, parent or group, row.has(State.SELECTED), accepts, name=name)

    def _value(self, field: Node) -> str:
        text = field.text or ""
        return text if text == self._entered.get(field.path) else _CLOCK.sub("#", text)[:_MAX_TEXT]

    def _add(
        self,
        node: Node,
        role: str,
        label: str,
        group: str,
        state: str | bool | None,
        accepts: tuple[str, ...] = (CLICK,),
        *,
        name: str | None = None,
        field: Node | None = None,
    ) -> None:
        name = name or f"{role}:{label}"
        self._uses[name] += 1
        if self._uses[name] > 1:
            name = f"{name}#{self._uses[name]}"
        if late := node.path in self._late:
            state = None
        enabled = late or role == "document" or node.has(State.SENSITIVE)
        self.targets[name] = Target(
            Widget(name, role, label, group, state, enabled, accepts), node, field, self._in_menu_bar, late
        )


def _plain(text: str) -> str:
    """One line, without a trailing colon or the time of day."""
    return _CLOCK.sub("#", " ".join(text.split())).removesuffix(":")[:_MAX_TEXT]
