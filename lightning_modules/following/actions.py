"""What can be done next: a command on an object with the words that ask for it, or going on to the next sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import NamedTuple

from envs.commands import Command
from envs.desktop.view import CLICK, DOUBLE_CLICK, RIGHT_CLICK, TYPE, View, Widget
from lightning_modules.following.model import DEPTH, InterfaceModel, can_open, click
from rewards.following import COST, Step, names, worth
from rewards.matching import Match
from rewards.spans import Span, spans, values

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

    @property
    def text(self) -> str:
        return self.sentences[self.sentence]

    def earlier_ids(self) -> set[str] | None:
        """What was on the screen before the last command, if there was one."""
        return {widget.id for widget in self.steps[-1].before.widgets} if self.steps else None

    def unused(self, widget: Widget) -> Iterator[Match]:
        return (match for match in names(self.text, widget) if not match.span.mask & self.used)

    def names_out_of_view(self, actions: Sequence["Action"]) -> list[Span]:
        """What the sentence asks for that is not on the screen."""
        taken = reduce(or_, (action.match.span.mask for action in actions if action.match), self.used)
        rest = (span for span in spans(self.text) if not span.mask & taken)
        return [span for span in rest if any(worth(Match(span, 1), entry, True) for entry in _ENTRIES)]

    def goals(self, widget: Widget, clicks: int = 0) -> Iterator["Goal"]:
        for match in self.unused(widget):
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
        if progress.unnamed < DEPTH and can_open(widget) and spans(progress.text):
            behind = model.reachable((view.title, widget.id), progress.text)
            useful = (goal for lead in behind for goal in progress.goals(*lead) if goal.value > 0)
            if (best := max(useful, key=_preference, default=None)) or widget.role != "combo":
                found.append(Action(click(widget), widget, best))
    searching = any(span.capital for span in progress.names_out_of_view(found))
    return [one for one in found if searching or one.goal or not one.command]


def _preference(goal: Goal) -> tuple[int, float]:
    return -goal.match.span.start, goal.value


def _named(progress: Progress, goal: Goal) -> Iterator[Action]:
    widget, match, *_ = goal
    if (gesture := _GESTURES.get(match.span.order, CLICK)) in widget.accepts:
        yield Action(Command(gesture, (widget.id,)), widget, goal)
    for span, place in values(progress.text) if TYPE in widget.accepts else ():
        if place.mask & match.span.mask and not span.mask & (progress.used | match.span.mask):
            yield Action(Command(TYPE, (widget.id, span.text)), widget, goal, span)
