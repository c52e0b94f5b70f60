"""What needs no learning: which words name which objects, and which of them a program has used so far."""

from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional

from datamodules.batch import Batch
from lightning_modules.policies.factored.vocabulary import SPECIAL, Vocabulary
from lightning_modules.policies.ragged import Buckets, Grid

WINDOW = 16
"""How many earlier commands a step sees directly. Older ones reach it through the LSTM."""
_SHARPNESS = 0.12
"""A word whose cosine with a name is lower by this much names it e times less."""
_ACTION_SHARPNESS = 0.2


def directions(vectors: Tensor, centre: Tensor) -> Tensor:
    """Unit vectors, without what all names have in common."""
    return functional.normalize(functional.normalize(vectors) - centre)


class Layers(nn.Module):
    """Brings several of the encoder's layers, side by side, to one scale. A single layer stays as it is."""

    mean: Tensor
    scale: Tensor

    def __init__(self, count: int, dimension: int) -> None:
        super().__init__()
        self.count = count
        self.register_buffer("mean", torch.zeros(count * dimension), persistent=count > 1)
        self.register_buffer("scale", torch.ones(count * dimension), persistent=count > 1)

    def fit(self, context: Tensor) -> None:
        """Take each feature's mean and spread from `context` [words, count * dimension]."""
        spread, self.mean = torch.std_mean(self._units(context), 0, correction=0)
        self.scale = spread + 1e-4

    def forward(self, context: Tensor) -> Tensor:
        return functional.normalize((self._units(context) - self.mean) / self.scale)

    def _units(self, context: Tensor) -> Tensor:
        return functional.normalize(context.float().unflatten(1, (self.count, -1)), dim=2).flatten(1)


class Mentions:
    """A batch's descriptions against the catalogue. *Flat* tensors hold the words of all descriptions end to end."""

    def __init__(self, batch: Batch, layers: Layers, centre: Tensor, names: Tensor, actions: Tensor) -> None:
        device = centre.device
        lengths = batch.lengths.to(device)
        ends = lengths.cumsum(0)
        self.buckets = Buckets(batch.lengths, device)
        self.mask = torch.arange(int(batch.lengths.max()), device=device) < lengths[:, None]
        distinct = directions(batch.vectors, centre)
        self.words = distinct[batch.tokens]
        self.context = self.words if batch.context is None else layers(batch.context)
        self.sentences = functional.normalize(self.pad(self.context).sum(1))[:, -len(centre) :]
        self.backwards = (2 * ends - lengths - 1).repeat_interleave(lengths) - torch.arange(
            len(self.words), device=device
        )
        """Reorders a flat tensor so that each description runs from its last word to its first."""

        cosines = (distinct @ torch.cat([names, actions]).T).float()[batch.tokens]
        # A word and the next can name an object together, as in "coffee table".
        pair_lengths = (self.words + self.words.roll(-1, 0)).norm(dim=1, keepdim=True).clamp(min=0.1)
        pairs = ((cosines + cosines.roll(-1, 0)) / pair_lengths).index_fill(0, ends - 1, 0)
        cosines, of_actions = cosines.maximum(pairs).maximum(pairs.roll(1, 0)).split([len(names), len(actions)], 1)
        self.flat_acting = ((of_actions - 1) / _ACTION_SHARPNESS).exp()
        self.acting = self.pad(self.flat_acting)
        """[examples, words, actions]: from 0 to 1, how surely a word names an action."""
        self.flat_naming = ((cosines - 1) / _SHARPNESS).exp()
        self.flat_naming[:, :SPECIAL] = 0
        self.naming = self.pad(self.flat_naming)
        """[examples, words, objects]: from 0 to 1, how surely a word names an object."""
        self.is_name = self.naming.amax(2)
        self.named = self.naming.amax(1)
        self.closest = self.pad(cosines).amax(1)

    def pad(self, flat: Tensor) -> Tensor:
        """[examples, words, size]"""
        return flat.new_zeros(*self.mask.shape, flat.shape[1]).masked_scatter(self.mask[..., None], flat)


class Steps:
    """Rows that each stand at some point of a program, with `history` [rows, WINDOW]: its codes, latest first."""

    def __init__(self, vocabulary: Vocabulary, mentions: Mentions, tasks: Tensor, history: Tensor) -> None:
        self.vocabulary = vocabulary
        self.mentions = mentions
        self.tasks = tasks
        self.history = history
        self.earlier = vocabulary.split(history)
        self.grid = Grid(tasks, len(mentions.mask))

    def take(self, rows: Tensor) -> "Steps":
        return Steps(self.vocabulary, self.mentions, self.tasks[rows], self.history[rows])

    def naming(self, objects: Tensor) -> Tensor:
        """[rows, words]: how surely each word names the row's object."""
        return self.mentions.naming[self.tasks, :, objects]

    @cached_property
    def used(self) -> Tensor:
        """[rows, objects]: 1 for those in the history."""
        used = torch.zeros(len(self.tasks), self.vocabulary.size, device=self.tasks.device)
        used.scatter_(1, self.earlier.first, 1.0).scatter_(1, self.earlier.second, 1.0)[:, :SPECIAL] = 0
        return used

    @cached_property
    def action_features(self) -> Tensor:
        """[rows, 2, actions]: named in the text and not in the history, and named and in it."""
        named = self.mentions.acting.amax(1).index_select(0, self.tasks)
        done = torch.zeros_like(named).scatter_add_(1, self.earlier.action, (self.history > 0).float()).clamp(max=1)
        return torch.stack([named * (1 - done), named * done], 1)

    @cached_property
    def object_features(self) -> Tensor:
        """[rows, 4, objects]: named in the text, named and used, used, and how close the closest word is."""
        named, closest = (part.index_select(0, self.tasks) for part in (self.mentions.named, self.mentions.closest))
        return torch.stack([named, named * self.used, self.used, closest - 0.4], 1)

    @cached_property
    def word_features(self) -> Tensor:
        """[rows, 4, words]: names a used object, names an unused one, how many of those precede it, and whether it
        follows the name of the latest object."""
        done = self.grid.times(self.used, self.mentions.naming.mT).clamp(max=1)
        pending = (self.mentions.is_name[self.tasks] - done).clamp(min=0)
        passed = self.naming(self.earlier.first[:, 0]).cumsum(1).clamp(max=1)
        return torch.stack([done, pending, (pending.cumsum(1) - pending).clamp(max=3), passed], 1)
