"""The reward for following help text. It reads the text and the screen, and never a gold command."""

from collections.abc import Sequence
from typing import NamedTuple

from envs.commands import Command
from envs.desktop.view import CLICK, View, Widget
from rewards.english import FIELDS, KINDS, PLACES, SWITCHES
from rewards.matching import Match, matches
from rewards.spans import Span

COST = 0.15
"""Of each command."""
FAULT = 0.5
"""Of a command that fails, or that no words ask for and that reveals nothing needed."""
BACKWARDS = 0.4
"""Of using words that stand before those of an earlier command."""

LEFT_OPEN = {"menu": 0.5, "combo": 0.0}
"""How much of its worth a click keeps if nothing is then chosen from what it opens."""
_KEYS = ("delete", "insert")
"""To press one of these is to use the keyboard, although dialogs have such buttons."""


class Step(NamedTuple):
    sentence: int
    command: Command
    widget: Widget
    match: Match | None
    """The words that name the widget. None for a command that the text leaves out."""
    before: View
    after: View | None
    """None if the command failed."""


def names(sentence: str, widget: Widget) -> tuple[Match, ...]:
    """The words that resemble its label. A menu item also goes by its menu's and its own: "the Format Cells dialog"."""
    found = matches(sentence, widget.label)
    if widget.role != "item":
        return found
    return (*found, *(match for match in matches(sentence, f"{widget.group} {widget.label}") if match.similarity == 1))


def worth(match: Match, widget: Widget, in_dialog: bool) -> float:
    """How surely these words ask for this object: 0 for a mere mention, and about 1 for its label in an order."""
    span = match.span
    if not _is_order(span, widget, in_dialog) or widget.role not in KINDS.get(span.after, (widget.role,)):
        return 0.0
    if span.order == "select" and widget.role == "check" and widget.state:
        return 0.0
    if widget.role in ("check", "item") and SWITCHES.get(span.order) is bool(widget.state):
        return 0.0
    # Help text says "icon" when it means a toolbar's copy of a menu item.
    shortcut = widget.role in KINDS["icon"] and not in_dialog and span.after not in ("icon", "button")
    return (match.similarity + 0.1 * span.text.count(" ")) * (0.4 * (match.similarity == 1) if shortcut else 1.0)


def step_rewards(steps: Sequence[Step]) -> list[float]:
    rewards, read = [], (0, 0)
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        place = (step.sentence, step.match.span.start) if step.match else read
        rewards.append(_reward(step, following) - BACKWARDS * (place < read))
        read = max(read, place)
    return rewards


def _is_order(span: Span, widget: Widget, in_dialog: bool) -> bool:
    if span.aside or not span.whole or span.before in ("+", "a", "an") or span.after == "+":
        return False
    if span.before in ("type", "enter"):  # What follows is to be typed, but not in: choose the file type "Text".
        return span.order == '"'
    if span.order == "set":
        return widget.role in FIELDS
    if span.order in SWITCHES:
        return widget.role not in ("menu", "tab", *FIELDS)
    if span.order == "press":
        return widget.role == "button" and (span.after == "button" or (in_dialog and span.text.lower() not in _KEYS))
    return span.before not in PLACES or bool(span.order) or widget.role in FIELDS or span.after in ("tab", "menu")


def _reward(step: Step, following: Step | None) -> float:
    leads_on = following is not None and following.sentence == step.sentence and _revealed(following.widget, step)
    if step.match is None:
        return -COST if leads_on else -FAULT
    if step.after is None or not (gain := worth(step.match, step.widget, step.before.dialog)):
        return -FAULT
    if step.command.action == CLICK and not leads_on:
        gain *= LEFT_OPEN.get(step.widget.role, 1.0)
    return gain - COST if gain else -FAULT


def _revealed(widget: Widget, step: Step) -> bool:
    return all(widget.id != other.id for other in step.before.widgets)
