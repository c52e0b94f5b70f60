"""What a learner sees of the desktop, and the commands that it can give."""

from typing import Any

import msgspec

from envs.commands import Command, Grammar

CLICK, RIGHT_CLICK, DOUBLE_CLICK, TYPE = "click", "rightclick", "doubleclick", "type"

GRAMMAR = Grammar({"Click": 1, "RightClick": 1, "DoubleClick": 1, "Type": 2, "Look": 0})
"""The first argument is a widget's `id`. `Type` replaces the widget's text with the second."""

LOOK = Command("look")
"""Changes nothing. It gives the observation of a state that no command has led to."""


class Widget(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True):
    """An object that is on the screen and that a command can name."""

    id: str
    """Unique in its view and the same after every reset, such as `menu:Format/Paragraph...` or `button:OK`."""
    role: str
    """One of menu, item, button, toggle, check, radio, tab, combo, option, row, text, spin and document."""
    label: str
    group: str = ""
    """The caption of the area, toolbar or list around it; for a menu's entry, that menu's label."""
    state: str | bool | None = None
    """The text of a field or combo box, or whether it is checked, selected or open. None if that does not apply."""
    enabled: bool = True
    """Always true on a main window's toolbars, where a command can still fail because the widget is disabled."""
    accepts: tuple[str, ...] = (CLICK,)
    """The actions that it takes when it is enabled."""


class View(msgspec.Struct, frozen=True, array_like=True):
    """The front window. While a menu or list is open, it holds only what can be clicked without closing that."""

    title: str
    """Empty, as are the widgets, once the application has exited."""
    dialog: bool
    widgets: tuple[Widget, ...]

    @classmethod
    def of(cls, observation: Any) -> "View":
        """Read `Verdict.observation`."""
        return msgspec.convert(observation, cls)

    def observation(self) -> Any:
        return msgspec.json.decode(msgspec.json.encode(self))


EXITED = View("", False, ())
