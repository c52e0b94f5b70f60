"""How much better each choice did than the other episodes of its document."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from lightning_modules import losses
from lightning_modules.following.episode import Episode
from rewards.following import step_rewards

_PER_COMMAND = 0.8
_PER_SENTENCE = 0.5


def advantages(episodes: Sequence[Episode]) -> Tensor:
    """[decisions], episode by episode. A choice answers for the discounted reward from there on.

    Within its sentence, that is compared with the episodes that stood in the same state, or else with the 0 of going on
    to the next sentence. Were it blamed for the whole sentence, early wandering would teach the policy to do nothing.
    """
    rewards = torch.from_numpy(np.stack([episode.rewards() for episode in episodes], 1)).float()
    distance = torch.arange(len(rewards)) - torch.arange(len(rewards))[:, None]
    later = (_PER_SENTENCE**distance).triu(1) @ rewards
    later -= losses.leave_one_out(later)
    found, by_state = [], defaultdict[tuple[int, ...], list[float]](list)
    for row, episode in enumerate(episodes):
        earned, choices = np.array(step_rewards(episode.steps)), tuple(one.chosen for one in episode.decisions)
        for index, decision in enumerate(episode.decisions):
            own = earned[decision.step : sum(step.sentence <= decision.sentence for step in episode.steps)]
            value = float(own @ _PER_COMMAND ** np.arange(len(own)))
            (peers := by_state[choices[:index]]).append(value)
            found.append((value, peers, float(later[decision.sentence, row])))
    return torch.tensor([value - (sum(peers) - value) / max(len(peers) - 1, 1) + rest for value, peers, rest in found])
