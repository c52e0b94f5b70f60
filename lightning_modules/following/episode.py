"""Following one document, with each command carried out before the next is chosen."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from envs.commands import Program
from envs.desktop.view import CLICK
from lightning_modules.following.actions import Progress, actions
from lightning_modules.following.model import InterfaceModel, Transition
from lightning_modules.following.policies import Decision, Follower
from lightning_modules.following.screen import Screen
from rewards.following import Step, step_rewards


class Episode(NamedTuple):
    sentences: int
    steps: list[Step]
    decisions: list[Decision]
    reason: str | None
    """Why the last command failed, if it did."""
    cut_short: bool

    @property
    def commands(self) -> list[Program]:
        """Those of each sentence."""
        return [tuple(step.command for step in self.steps if step.sentence == index) for index in range(self.sentences)]

    def rewards(self) -> np.ndarray:
        """[sentences]"""
        owners = np.array([step.sentence for step in self.steps], dtype=int)
        return np.bincount(owners, step_rewards(self.steps), self.sentences)

    def transitions(self) -> Iterator[Transition]:
        """A click on what is open already closes it or does nothing, so it says nothing of what lies behind."""
        rewards = step_rewards(self.steps)
        for index, step in enumerate(self.steps):
            if step.after and step.command.action == CLICK and step.widget.state is not True:
                rest = zip(self.steps[index:], rewards[index:], strict=True)
                earned = sum(reward for other, reward in rest if other.sentence == step.sentence)
                yield Transition.of(step.before, step.widget, step.after, earned)


def follow(
    policy: Follower,
    model: InterfaceModel,
    screen: Screen,
    sentences: Sequence[str],
    limit: int,
    random: np.random.Generator | None = None,
) -> Episode:
    """It ends with the text, at a command that fails, or after `limit` commands."""
    progress, decisions = Progress(sentences, screen.view), []
    while progress.sentence < len(sentences) and len(progress.steps) < limit and not screen.reason:
        options = actions(progress, model)
        chosen, decision = policy.choose(progress, options, model, random) if len(options) > 1 else (0, None)
        decisions += [decision] if decision else []
        command, widget, _, typed = action = options[chosen]
        if command is None or widget is None:
            progress.sentence, progress.used, progress.unnamed = progress.sentence + 1, 0, 0
            continue
        progress.steps.append(Step(progress.sentence, command, widget, action.match, progress.view, screen.do(command)))
        progress.view = screen.view
        progress.used |= (action.match.span.mask if action.match else 0) | (typed.mask if typed else 0)
        progress.unnamed = 0 if action.match else progress.unnamed + 1
    return Episode(len(sentences), progress.steps, decisions, screen.reason, len(progress.steps) == limit)
