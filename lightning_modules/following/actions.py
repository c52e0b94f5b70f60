"""What can be done next: a command on an object with the words that ask for it, or going on to the next sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from envs.commands import Command
from envs.desktop.view import TYPE, View, Widget
from lightning_modules.following.model import DEPTH, InterfaceModel, can_open, click
from rewards.following import COST, Step, worth
from rewards.spans import Match, Span, matches, values


@dataclass
class Progress:
    """The mapping state: the screen, the sentence, and which of its words are used."""

    sentences: Sequence[str]
    view: View
    sentence: int = 0
    used: int = 0
    """Tokens, as bits."""
    unnamed: int = 0
    """How many commands in a row no word has asked for."""
    steps: list[Step] = field(default_factory=list)

    def unused(self, label: str) -> Iterator[Match]:
        return (match for match in matches(self.sentences[self.sentence], label) if not match.span.mask & self.used)


class Goal(NamedTuple):
    """An object that unused words name, and how many clicks stand before it."""

    widget: Widget
    match: Match
    clicks: int = 0

    @property
    def value(self) -> float:
        return worth(self.match) - COST * self.clicks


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
    """Spans that resemble no label are left out, since no command could earn anything with them."""
    found, view = [Action()], progress.view
    for widget in (widget for widget in view.widgets if widget.enabled):
        for match in progress.unused(widget.label):
            found += _named(progress, widget, match)
        if progress.unnamed < DEPTH and can_open(widget):
            behind = model.reachable((view.title, widget.id))
            goals = [Goal(other, match, clicks) for other, clicks in behind for match in progress.unused(other.label)]
            best = max(goals, key=lambda goal: (goal.value, -goal.match.span.start), default=None)
            found.append(Action(click(widget), widget, best))
    return found


def _named(progress: Progress, widget: Widget, match: Match) -> Iterator[Action]:
    for action in widget.accepts:
        if action != TYPE:
            yield Action(Command(action, (widget.id,)), widget, Goal(widget, match))
            continue
        for span in values(progress.sentences[progress.sentence]):
            if not span.mask & (progress.used | match.span.mask):
                yield Action(Command(TYPE, (widget.id, span.text)), widget, Goal(widget, match), span)
