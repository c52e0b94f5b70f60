"""The reward for following help text. It reads the text and the screen, and never a gold command."""

from collections.abc import Sequence
from typing import NamedTuple

from envs.commands import Command
from envs.desktop.view import View, Widget
from rewards.spans import Match

COST = 0.15
"""Of each command."""
FAULT = 0.5
"""Of a command that fails, or that no name asks for and that reveals nothing needed."""
BACKWARDS = 0.4
"""Of using words that stand before those of an earlier command."""


class Step(NamedTuple):
    sentence: int
    command: Command
    widget: Widget
    match: Match | None
    """The words that name the widget. None for a command that the text leaves out."""
    before: View
    after: View | None
    """None if the command failed."""


def worth(match: Match) -> float:
    """From 0 to 1. Help text writes a control's whole label with a capital, so other likenesses are mostly chance."""
    span = match.span
    return match.similarity**2 * (span.capital * (1.0 if span.whole else 0.4))


def step_rewards(steps: Sequence[Step]) -> list[float]:
    rewards, read = [], (0, 0)
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        place = (step.sentence, step.match.span.start) if step.match else read
        rewards.append(_reward(step, following) - BACKWARDS * (place < read))
        read = max(read, place)
    return rewards


def _reward(step: Step, following: Step | None) -> float:
    leads_on = following is not None and _revealed(following.widget, step)
    if step.match is None:
        needed = leads_on and following is not None and following.sentence == step.sentence
        return -COST if needed else -FAULT
    if step.after is None or not worth(step.match):
        return -FAULT
    return worth(step.match) * (leads_on or step.widget.role != "menu") - COST


def _revealed(widget: Widget, step: Step) -> bool:
    return all(widget.id != other.id for other in step.before.widgets)
