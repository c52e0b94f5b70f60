"""The best that the rest of a sentence could earn through a click, as far as the model knows."""

from collections.abc import Iterator
from typing import NamedTuple

from envs.desktop.view import Widget
from lightning_modules.following.actions import Progress
from lightning_modules.following.model import DEPTH, InterfaceModel
from rewards.following import COST, FAULT, LEFT_OPEN, names, worth
from rewards.matching import Match


class Route(NamedTuple):
    """A sequence of clicks, each on something that the one before revealed."""

    reward: float
    words: int = 0
    """The characters that it uses, as bits."""
    clicks: int = 0


class LookAhead:
    def __init__(self, progress: Progress, model: InterfaceModel) -> None:
        self._progress, self._model = progress, model

    def through(self, widget: Widget, match: Match | None) -> Route:
        return self._route(widget, match, self._progress.used, self._progress.unnamed)

    def _route(self, widget: Widget, match: Match | None, used: int, unnamed: int) -> Route:
        key = self._progress.view.title, widget.id
        if match is None:
            onward = max(self._onward(widget, used, unnamed + 1), default=Route(0))
            return Route(onward.reward - COST, onward.words, onward.clicks + 1) if onward.reward > 0 else Route(-FAULT)
        onward = max([Route(0), *self._onward(widget, (1 << match.span.stop) - 1 | used, 0)])
        gain = worth(match, widget, self._progress.view.dialog)
        if key in self._model.revealed and not onward.clicks:
            gain *= LEFT_OPEN.get(widget.role, 1)
        return Route(
            (gain - COST if gain else -FAULT) + onward.reward, match.span.mask | onward.words, onward.clicks + 1
        )

    def _onward(self, opener: Widget, used: int, unnamed: int) -> Iterator[Route]:
        title, text = self._progress.view.title, self._progress.text
        for widget in self._model.leads((title, opener.id), text):
            unused = (match for match in names(text, widget) if not match.span.mask & used)
            yield from (self._route(widget, match, used, unnamed) for match in unused)
            if widget.role == "menu" and unnamed < DEPTH:
                yield self._route(widget, None, used, unnamed)
