"""What the policy knows of each action. No feature reads a gold command."""

from collections.abc import Iterator, Sequence

from envs.desktop.view import CLICK
from lightning_modules.following.actions import Action, Goal, Progress
from lightning_modules.following.lookahead import LookAhead
from lightning_modules.following.model import InterfaceModel
from rewards.matching import matches
from rewards.spans import Span, words

Feature = tuple[str, float]


class Features:
    """For the actions of one state."""

    def __init__(self, progress: Progress, actions: Sequence[Action], model: InterfaceModel) -> None:
        self.progress, self.model = progress, model
        self.text = progress.text
        self.goals = [action.goal for action in actions if action.goal and action.goal.value > 0]
        missing = progress.names_out_of_view(actions)
        self.hidden = any(span.capital for span in missing)
        self.option = any(span.order and span.text.count(" ") < 4 for span in missing)
        ahead = LookAhead(progress, model)
        self.routes = {one: ahead.through(one.widget, one.match) for one in actions if one.widget and one.goal}
        self.old = progress.earlier_ids()
        last = progress.steps[-1] if progress.steps else None
        self.in_menu = last is not None and last.widget.role in ("menu", "combo") and last.command.action == CLICK

    def __call__(self, action: Action) -> Iterator[Feature]:
        if action.command is None or action.widget is None:
            yield "next sentence", 1
            yield "next sentence, menu open", self.in_menu
            yield "next sentence, a name in view", any(not goal.clicks for goal in self.goals)
            yield "next sentence, a name further on", any(goal.clicks for goal in self.goals)
            yield "next sentence, the best route", max([0, *(min(route.reward, 1) for route in self.routes.values())])
            return
        widget, key = action.widget, (self.progress.view.title, action.widget.id)
        kind = "named" if action.match else "unnamed"
        fresh = self.old is not None and widget.id not in self.old
        yield kind, 1
        yield f"{kind} {action.command.action} {widget.role}", 1
        yield f"{kind}, new on the screen", fresh
        yield "leaves an open menu", self.in_menu and not fresh
        yield "used before", any(step.widget.id == widget.id for step in self.progress.steps)
        yield f"already on {widget.role}", widget.state is True
        if action.goal:
            yield from self._goal(action.goal)
            yield from self._route(action, kind)
        if not action.match:
            yield "ahead: unknown", key not in self.model.revealed
            yield "ahead: nothing", action.goal is None
            yield "ahead: length", action.goal.clicks / 2 if action.goal else 0
            yield "ahead: mean reward", self.model.mean_reward(key)

    def _route(self, action: Action, kind: str) -> Iterator[Feature]:
        assert action.widget and action.command
        route, role = self.routes[action], action.widget.role
        best = max(other.reward for other in self.routes.values() if other.words & route.words or other is route)
        first = min((other.words & -other.words for other in self.routes.values() if other.reward > 0), default=0)
        yield "route: reward", min(route.reward, 1.5)
        yield "route: earns", route.reward > 0
        yield "route: short of the best for its words", min(3 * (best - route.reward), 1)
        yield "route: the best for its words", route.reward > 0 and route.reward == best
        yield "route: has the first name", route.reward > 0 and bool(route.words & first)
        if role == "combo" and action.command.action == CLICK:
            yield f"route: {kind} list, an option is named {self.option or route.clicks > 1}", 2

    def _goal(self, goal: Goal) -> Iterator[Feature]:
        widget, (span, similarity), _, value = goal
        rivals = [other for other in self.goals if other.match.span.mask & span.mask]
        earlier = [other for other in self.goals if other.match.span.stop <= span.start]
        yield "reward of the words", value
        yield "a mere mention", value <= 0
        yield "short of the words' best reward", 3 * (max([value, *(other.value for other in rivals)]) - value)
        yield "similarity", 2 * (similarity - 1)
        yield f"before '{span.before}'", 0.5
        yield f"after '{span.after}' {widget.role}", 0.5
        yield f"{widget.role}, a name is out of view {self.hidden}", not goal.clicks
        yield f"{widget.role}, its name comes again further on", any(other.clicks > goal.clicks for other in rivals)
        yield "an earlier name is in view", any(not other.clicks for other in earlier)
        yield "an earlier name is further on", any(other.clicks for other in earlier)
        yield "part of a longer name", any(_covers(other.match.span, span) for other in rivals)
        yield "behind used words", self.progress.used >> span.stop > 0
        yield "names the window", words(span.text) == words(self.progress.view.title)
        yield "its group is named", any(match.span.start != span.start for match in matches(self.text, widget.group))
        yield f"ahead: later names, {widget.role}", self._later_names(goal)

    def _later_names(self, goal: Goal) -> bool:
        """Whether the click is known to reveal what the rest of the sentence, or the next one, names."""
        progress = self.progress
        used, later = progress.used | goal.match.span.mask, progress.sentences[progress.sentence + 1 :][:1]
        key = progress.view.title, goal.widget.id
        here = (match for lead in self.model.leads(key, self.text) for match in matches(self.text, lead.label))
        after = (match for text in later for lead in self.model.leads(key, text) for match in matches(text, lead.label))
        return any(not match.span.mask & used for match in here) or any(after)


def _covers(longer: Span, span: Span) -> bool:
    return longer.mask != span.mask == longer.mask & span.mask
