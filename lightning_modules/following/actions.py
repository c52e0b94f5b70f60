"""What can be done next: a command on an object with the words that ask for it, or going on to the next sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import NamedTuple

from envs.commands import Command
from envs.desktop.view import CLICK, DOUBLE_CLICK, RIGHT_CLICK, TYPE, View, Widget
from lightning_modules.following.model import DEPTH, InterfaceModel, can_open, click
from rewards.following import COST, Step, worth
from rewards.spans import Match, Span, matches, spans, values

_GESTURES = {"right-click": RIGHT_CLICK, "double-click": DOUBLE_CLICK}
_ENTRIES = Widget("", "item", ""), Widget("", "tab", "")


@dataclass
class Progress:
    """The mapping state: the screen, the sentence, and which of its words are used."""

    sentences: Sequence[str]
    view: View
    sentence: int = 0
    used: int = 0
    """Characters, as bits."""
    unnamed: int = 0
    """How many commands in a row no word has asked for."""
    steps: list[Step] = field(default_factory=list)

    def unused(self, label: str) -> Iterator[Match]:
        return (match for match in matches(self.sentences[self.sentence], label) if not match.span.mask & self.used)

    def names_more_than(self, actions: Sequence["Action"]) -> bool:
        """Whether the sentence asks for something that is not on the screen."""
        taken = reduce(or_, (action.match.span.mask for action in actions if action.match), self.used)
        rest = (span for span in spans(self.sentences[self.sentence]) if not span.mask & taken)
        return any(worth(Match(span, 1), entry, True) for span in rest for entry in _ENTRIES)

    def goals(self, widget: Widget, clicks: int = 0) -> Iterator["Goal"]:
        for match in self.unused(widget.label):
            gain = worth(match, widget, self.view.dialog) * (1 if widget.enabled else 0.8)
            yield Goal(widget, match, clicks, gain - COST * clicks)


class Goal(NamedTuple):
    """An object that unused words name, and how many clicks stand before it."""

    widget: Widget
    match: Match
    clicks: int
    value: float
    """What using it would earn, less the cost of those clicks."""


class Action(NamedTuple):
    """With no command, it gives the sentence's remaining words to nothing."""

    command: Command | None = None
    widget: Widget | None = None
    goal: Goal | None = None
    """What the command is on, or the best that it is known to lead to."""
    typed: Span | None = None

    @property
    def match(self) -> Match | None:
        return self.goal.match if self.goal and not self.goal.clicks else None


def actions(progress: Progress, model: InterfaceModel) -> list[Action]:
    """Spans that resemble no label are left out, and so is a blind search when every name is in view."""
    found, view = [Action()], progress.view
    for widget in (widget for widget in view.widgets if widget.enabled):
        for goal in progress.goals(widget):
            found += _named(progress, goal)
        if progress.unnamed < DEPTH and can_open(widget) and spans(progress.sentences[progress.sentence]):
            goals = [goal for behind in model.reachable((view.title, widget.id)) for goal in progress.goals(*behind)]
            useful = (goal for goal in goals if goal.value > 0)
            if (best := max(useful, key=_preference, default=None)) or widget.role != "combo":
                found.append(Action(click(widget), widget, best))
    return found if progress.names_more_than(found) else [one for one in found if one.goal or not one.command]


def _preference(goal: Goal) -> tuple[int, float]:
    return -goal.match.span.start, goal.value


def _named(progress: Progress, goal: Goal) -> Iterator[Action]:
    widget, match, *_ = goal
    if (gesture := _GESTURES.get(match.span.before, CLICK)) in widget.accepts:
        yield Action(Command(gesture, (widget.id,)), widget, goal)
    for span in values(progress.sentences[progress.sentence]) if TYPE in widget.accepts else ():
        if not span.mask & (progress.used | match.span.mask):
            yield Action(Command(TYPE, (widget.id, span.text)), widget, goal, span)
