"""A partial model of the interface: what each click that was tried revealed, and what it earned."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from envs.commands import Command
from envs.desktop.view import CLICK, View, Widget
from rewards.following import names

OPENERS = ("menu", "tab", "combo")
"""The roles that only bring other objects into view. Text may leave a click on one unsaid."""
DEPTH = 3
"""The most such clicks in a row."""

Key = tuple[str, str]
"""A window's title and an object's id. States that share a window share their transitions."""


class Transition(NamedTuple):
    key: Key
    revealed: tuple[Widget, ...]
    reward: float | None = None
    """What the rest of the sentence earned, if a document was being followed."""

    @classmethod
    def of(cls, before: View, widget: Widget, after: View, reward: float | None = None) -> "Transition":
        known = {other.id for other in before.widgets} if after.title == before.title else set()
        return cls((before.title, widget.id), tuple(other for other in after.widgets if other.id not in known), reward)


class Reachable(NamedTuple):
    widget: Widget
    clicks: int
    """How many bring it into view."""


def can_open(widget: Widget) -> bool:
    return widget.role in OPENERS and widget.enabled and widget.state is not True and CLICK in widget.accepts


def click(widget: Widget) -> Command:
    return Command(CLICK, (widget.id,))


class InterfaceModel:
    def __init__(self, saved: Sequence[Any] = ()) -> None:
        self.revealed: dict[Key, dict[str, Widget]] = {}
        self._earned: dict[Key, tuple[float, int]] = {}
        self._leads: dict[tuple[Key, str], tuple[Widget, ...]] = {}
        for key, widgets, earned in msgspec.convert(saved, list[tuple[Key, list[Widget], tuple[float, int]]]):
            self.revealed[key], self._earned[key] = {widget.id: widget for widget in widgets}, earned

    def saved(self) -> list[Any]:
        """Plain values for a checkpoint."""
        entries = [(key, list(widgets.values()), self._earned[key]) for key, widgets in self.revealed.items()]
        return msgspec.to_builtins(entries)

    def add(self, transition: Transition) -> None:
        key, revealed, reward = transition
        known = self.revealed.setdefault(key, {})
        for widget in revealed:
            if widget.id not in known or (widget.enabled and not known[widget.id].enabled):
                known[widget.id] = widget
                self._leads.clear()
        total, count = self._earned.get(key, (0.0, 0))
        self._earned[key] = (total, count) if reward is None else (total + reward, count + 1)

    def mean_reward(self, key: Key) -> float:
        """Shrunk towards 0 while there are few visits."""
        total, count = self._earned.get(key, (0.0, 0))
        return total / (count + 4)

    def leads(self, key: Key, sentence: str) -> tuple[Widget, ...]:
        """What a click reveals that the sentence names, with the menus that lead to more of that."""
        if (key, sentence) not in self._leads:
            self._leads[key, sentence] = ()  # Menus can reveal each other.
            self._leads[key, sentence] = tuple(
                widget
                for widget in self.revealed.get(key, {}).values()
                if names(sentence, widget) or (widget.role == "menu" and self.leads((key[0], widget.id), sentence))
            )
        return self._leads[key, sentence]

    def reachable(self, key: Key, sentence: str, clicks: int = 1) -> Iterator[Reachable]:
        """Those leads, and the leads behind them."""
        for widget in self.leads(key, sentence):
            yield Reachable(widget, clicks)
            if clicks < DEPTH and widget.role == "menu":
                yield from self.reachable((key[0], widget.id), sentence, clicks + 1)
