"""Ways to choose an action: the learned one, and the baselines."""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from lightning_modules.following.actions import Action, Goal, Progress
from lightning_modules.following.features import Features
from lightning_modules.following.model import InterfaceModel

_SLOTS = 1 << 16


class Decision(NamedTuple):
    """A choice among actions, with what it takes to find its probability again."""

    sentence: int
    step: int
    """How many commands came before it."""
    chosen: int
    actions: int
    rows: np.ndarray
    """[entries]: the action that each feature belongs to."""
    slots: np.ndarray
    values: np.ndarray


class Follower(nn.Module):
    def choose(
        self, progress: Progress, actions: Sequence[Action], model: InterfaceModel, random: np.random.Generator | None
    ) -> tuple[int, Decision | None]:
        """Sample with `random`, or else take the best."""
        raise NotImplementedError


class LogLinear(Follower):
    """p(action) is proportional to exp(weights . features). A feature's name is hashed to find its weight."""

    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(_SLOTS))

    def choose(
        self, progress: Progress, actions: Sequence[Action], model: InterfaceModel, random: np.random.Generator | None
    ) -> tuple[int, Decision]:
        describe = Features(progress, actions, model)
        entries = [
            (row, _slot(name), value) for row, one in enumerate(actions) for name, value in describe(one) if value
        ]
        rows, slots, values = map(np.array, zip(*entries, strict=True))
        logits = np.bincount(rows, self.weights.detach().numpy()[slots] * values, len(actions))
        chosen = int((logits if random is None else logits + random.gumbel(size=len(actions))).argmax())
        return chosen, Decision(progress.sentence, len(progress.steps), chosen, len(actions), rows, slots, values)

    def log_probs(self, decisions: Sequence[Decision]) -> Tensor:
        """[decisions], with gradient."""
        counts, width = torch.tensor([one.actions for one in decisions]), max(one.actions for one in decisions)
        parts = ((one.rows + width * index, one.slots, one.values) for index, one in enumerate(decisions))
        cells, slots, values = (torch.from_numpy(np.concatenate(part)) for part in zip(*parts, strict=True))
        logits = torch.zeros(len(decisions) * width).index_add(0, cells, self.weights[slots] * values.float())
        logits = logits.view(-1, width).masked_fill(torch.arange(width) >= counts[:, None], -torch.inf)
        return logits.log_softmax(1)[range(len(decisions)), [one.chosen for one in decisions]]


class LabelSearch(Follower):
    """Takes a sentence's names in order. For one that is not in view, it takes the shortest way through the menus."""

    def choose(
        self, progress: Progress, actions: Sequence[Action], model: InterfaceModel, random: np.random.Generator | None
    ) -> tuple[int, None]:
        old = progress.earlier_ids() or set()
        ranks = {
            index: (goal.match.span.start, -self.merit(goal), widget.id in old, action.typed is None)
            for index, action in enumerate(actions)
            if (widget := action.widget) and (goal := action.goal) and self.merit(goal) > 0
            if widget.role == "menu" or not goal.clicks
        }
        return min(ranks, key=ranks.__getitem__, default=0), None

    def merit(self, goal: Goal) -> float:
        return (goal.match.similarity - 0.01 * goal.clicks) * (goal.match.span.whole and goal.match.similarity > 0.8)


class RewardSearch(LabelSearch):
    """The same, but it reads names by the reward's rules. What the learner gains over it is due to learning."""

    def merit(self, goal: Goal) -> float:
        return goal.value


class Uniform(Follower):
    """Any action is as likely as any other. The draw follows from the seed and the state, so scores repeat."""

    seed: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("seed", torch.randint(2**31, ()))

    def choose(
        self, progress: Progress, actions: Sequence[Action], model: InterfaceModel, random: np.random.Generator | None
    ) -> tuple[int, None]:
        state = [int(self.seed), _slot("".join(progress.sentences)), progress.sentence, len(progress.steps)]
        return int(np.random.default_rng(state).integers(len(actions))), None


FOLLOWERS: dict[str, type[Follower]] = {
    "log_linear": LogLinear,
    "label_search": LabelSearch,
    "reward_search": RewardSearch,
    "random": Uniform,
}


@lru_cache(maxsize=1 << 14)
def _slot(name: str) -> int:
    return zlib.crc32(name.encode()) % _SLOTS
