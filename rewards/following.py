"""The reward for following help text. It reads the text and the screen, and never a gold command."""

from collections.abc import Sequence
from typing import NamedTuple

from envs.commands import Command
from envs.desktop.view import CLICK, View, Widget
from rewards.spans import Match

COST = 0.15
"""Of each command."""
FAULT = 0.5
"""Of a command that fails, or that no words ask for and that reveals nothing needed."""
BACKWARDS = 0.4
"""Of using words that stand before those of an earlier command."""

_FIELDS = ("combo", "text", "spin")
_PLACES = ("in", "inside", "into", "under", "from", "of", "for")
_KINDS = {
    "tab": ("tab", "row"),
    "menu": ("menu",),
    "dialog": ("item",),
    "box": (*_FIELDS, "check"),
    "list": ("combo",),
    **dict.fromkeys(("icon", "button"), ("button", "toggle", "radio")),
    **dict.fromkeys(("area", "bar", "toolbar", "window", "sidebar", "deck", "tool", "key"), ()),
}
"""The roles that a name can mean, by the noun after it."""
_LEFT_OPEN = {"menu": 0.5, "combo": 0.0}
"""How much of its worth a click keeps if nothing is then chosen from what it opens."""


class Step(NamedTuple):
    sentence: int
    command: Command
    widget: Widget
    match: Match | None
    """The words that name the widget. None for a command that the text leaves out."""
    before: View
    after: View | None
    """None if the command failed."""


def worth(match: Match, widget: Widget, in_dialog: bool) -> float:
    """How surely these words ask for this object: 0 for a mere mention, and about 1 for its label in an order."""
    span = match.span
    if span.aside or not span.whole or span.before in ("+", "press", "a", "an") or span.after == "+":
        return 0.0
    if widget.role not in _KINDS.get(span.after, (widget.role,)):
        return 0.0
    if span.before in _PLACES and widget.role not in _FIELDS and span.after not in ("tab", "menu"):
        return 0.0
    # Help text says "icon" when it means a toolbar's copy of a menu item.
    shortcut = widget.role in _KINDS["icon"] and not in_dialog and span.after not in ("icon", "button")
    return (match.similarity + 0.1 * span.text.count(" ")) * (0.4 * (match.similarity == 1) if shortcut else 1.0)


def step_rewards(steps: Sequence[Step]) -> list[float]:
    rewards, read = [], (0, 0)
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        place = (step.sentence, step.match.span.start) if step.match else read
        rewards.append(_reward(step, following) - BACKWARDS * (place < read))
        read = max(read, place)
    return rewards


def _reward(step: Step, following: Step | None) -> float:
    leads_on = following is not None and following.sentence == step.sentence and _revealed(following.widget, step)
    if step.match is None:
        return -COST if leads_on else -FAULT
    if step.after is None or not (gain := worth(step.match, step.widget, step.before.dialog)):
        return -FAULT
    if step.command.action == CLICK and not leads_on:
        gain *= _LEFT_OPEN.get(step.widget.role, 1.0)
    return gain - COST if gain else -FAULT


def _revealed(widget: Widget, step: Step) -> bool:
    return all(widget.id != other.id for other in step.before.widgets)
