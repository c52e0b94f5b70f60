"""One network of the factored policy. Constant factors only bring inputs to a similar size."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from configs.schema import ModelConfig
from lightning_modules.policies.factored.mentions import WINDOW, Mentions, Steps
from lightning_modules.policies.factored.vocabulary import SPECIAL
from lightning_modules.policies.ragged import Lstm, drop, drop_rows, run_lstm

_KEY = 64
_VERB_REACH = 4
"""How many words before an object's name its verb may stand."""


class Encoded(NamedTuple):
    words: Tensor
    """[examples, words, hidden]"""
    summary: Tensor
    """[examples, hidden]"""
    keys: Tensor
    """[objects, key]"""
    traits: Tensor
    """[objects, traits]"""


class View(NamedTuple):
    """What the network makes of each step, before anything is chosen."""

    state: Tensor
    """[rows, hidden]"""
    attention: Tensor
    """[rows, words], as logits."""

    def take(self, rows: Tensor) -> "View":
        return View(self.state.index_select(0, rows), self.attention.index_select(0, rows))


class ObjectHead(nn.Module):
    """Scores every object by what it is, by whether the attended words name it, and by what was done to it."""

    def __init__(self, hidden: int, actions: int, objects: int) -> None:
        super().__init__()
        self.sizes = [_KEY, 1, 4, actions, WINDOW, WINDOW]
        self.gates = nn.Linear(hidden, sum(self.sizes))
        self.bias = nn.Parameter(torch.zeros(objects))
        self.gates.bias.data[_KEY : _KEY + 2] = torch.tensor([0.5, 1.0])  # start by trusting the text

    def forward(self, encoded: Encoded, steps: Steps, view: View) -> Tensor:
        query, copying, features, by_action, by_age, second_by_age = self.gates(view.state).float().split(self.sizes, 1)
        attended = steps.grid.times(view.attention.softmax(1), steps.mentions.naming)
        logits = torch.addmm(self.bias, query, encoded.keys.T) + copying * (300 * attended + 1).log()
        logits = logits + (3 * features[:, None] @ steps.object_features)[:, 0]
        first, action, second = steps.earlier
        logits = logits.scatter_add(1, first, 2 * (by_action.gather(1, action) + by_age) * (first >= SPECIAL))
        return logits.scatter_add(1, second, 2 * second_by_age * (second >= SPECIAL))


class ActionHints(nn.Module):
    """Scores actions by whether the text names them, above all just before the object, and by the object's traits."""

    def __init__(self, hidden: int, actions: int, traits: int) -> None:
        super().__init__()
        self.gates = nn.Linear(hidden, 3)
        self.gates.bias.data[:] = torch.tensor([0.5, 0.3, 0])  # start by trusting the text
        self.by_trait = nn.Parameter(torch.zeros(traits, actions))

    def forward(self, steps: Steps, state: Tensor, attention: Tensor, traits: Tensor) -> Tensor:
        before = functional.pad(attention, (0, _VERB_REACH)).unfold(1, _VERB_REACH + 1, 1).sum(2)
        features = torch.cat([steps.grid.times(before, steps.mentions.acting)[:, None], steps.action_features], 1)
        return 3 * ((self.gates(state)[:, None] @ features)[:, 0] + traits @ self.by_trait)


class Network(nn.Module):
    def __init__(
        self, config: ModelConfig, actions: int, objects: int, dimension: int, traits: int, layers: int
    ) -> None:
        super().__init__()
        self.config = config
        self.actions = actions
        self.input_length = dimension**0.5 / 2
        half = (config.hidden_size + 1) // 2
        hidden = 2 * half
        self.key = nn.Linear(dimension + traits, _KEY, bias=False)
        self.own_keys = nn.Parameter(functional.pad(torch.randn(SPECIAL, _KEY) / 2, (0, 0, 0, objects - SPECIAL)))
        self.read = nn.Linear((layers + 1) * dimension + actions * config.action_hints + 1 + _KEY, hidden)
        self.forwards = Lstm(hidden, half, batch_first=True)
        self.backwards = Lstm(hidden, half, batch_first=True)
        self.summarise = nn.Linear(dimension, hidden)

        self.previous_action = nn.Parameter(torch.randn(actions + 1, hidden) / 2)
        self.previous_objects = nn.Linear(2 * _KEY + hidden + 1, hidden)
        self.decoder = Lstm(hidden, hidden, batch_first=True)
        self.query = nn.Linear(hidden, hidden + 4)
        self.query.bias.data[hidden:] = torch.tensor([0, 0.7, -0.3, 0])  # start at the first name not yet used
        self.mix = nn.Linear(2 * hidden, hidden)

        self.first = ObjectHead(hidden, actions, objects)
        self.mix_action = nn.Linear(2 * hidden + _KEY + 2, hidden)
        self.ever_done = nn.Parameter(torch.randn(actions, hidden) / 5)
        self.last_done = nn.Parameter(torch.randn(2 * actions + 1, hidden) / 2.5)
        self.action = nn.Linear(hidden + _KEY, actions)
        self.mix_second = nn.Linear(hidden, hidden)
        self.chosen_action = nn.Parameter(torch.randn(actions, hidden) / 3)
        self.second = ObjectHead(hidden, actions, objects)
        self.hints = ActionHints(hidden, actions, traits) if config.action_hints else None

    def encode(self, mentions: Mentions, names: Tensor, traits: Tensor) -> Encoded:
        """Objects are known by their names' vectors and their traits, so one that training never saw has a key too."""
        keys = self.key(torch.cat([names * self.input_length, 2 * traits], 1)) + self.own_keys
        naming, buckets = mentions.flat_naming, mentions.buckets
        vectors = (self._blank(part * self.input_length) for part in (mentions.context, mentions.words))
        named = naming / (naming.sum(1, keepdim=True) + 0.2) @ keys
        features = [*vectors, 3 * mentions.flat_acting, 4 * naming.amax(1, keepdim=True), named]
        inputs = self._drop(self.read(torch.cat(features, 1)))
        ahead = buckets.unpad(run_lstm(self.forwards, buckets, buckets.pad(inputs)))
        reversed_inputs = buckets.pad(inputs.index_select(0, mentions.backwards))
        behind = buckets.unpad(run_lstm(self.backwards, buckets, reversed_inputs)).index_select(0, mentions.backwards)
        words = mentions.pad(2 * torch.cat([ahead, behind], 1) + inputs / 2)
        return Encoded(words, self.summarise(self._drop(mentions.sentences * self.input_length)).tanh(), keys, traits)

    def decoder_inputs(self, encoded: Encoded, steps: Steps) -> Tensor:
        """The latest command, with the words that name its object, which say how far the description has been read."""
        first, action, second = (part[:, 0] for part in steps.earlier)
        naming = steps.naming(first)
        total = naming.sum(1, keepdim=True)
        place = steps.grid.times(naming / (total + 0.2), encoded.words)
        keys = self._blank(encoded.keys.index_select(0, first)), encoded.keys.index_select(0, second)
        objects = self.previous_objects(torch.cat([*keys, place, 3 * total.clamp(max=1)], 1))
        done = self.previous_action.index_select(0, torch.where(first == 0, self.actions, action))
        return self._drop(done + objects + encoded.summary.index_select(0, steps.tasks) / 2)

    def view(self, encoded: Encoded, steps: Steps, outputs: Tensor) -> View:
        hidden = self._drop(2 * outputs)
        query, gates = self.query(hidden).split([hidden.shape[1], 4], 1)
        attention = steps.grid.times(query, encoded.words.mT).float() * (2 / hidden.shape[1] ** 0.5)
        attention = attention + (3 * gates[:, None] @ steps.word_features)[:, 0]
        attention = attention.masked_fill(~steps.mentions.mask[steps.tasks], -torch.inf)
        context = self._drop(steps.grid.times(attention.softmax(1), encoded.words))
        return View(self._drop(functional.gelu(self.mix(torch.cat([hidden, context], 1))) + hidden / 2), attention)

    def action_logits(self, encoded: Encoded, steps: Steps, view: View, first: Tensor) -> tuple[Tensor, Tensor]:
        """From the words around the object's name and what was already done to it. Also a state for `second_logits`."""
        naming = steps.naming(first)
        attention = (view.attention / 2 + (naming + 0.003).log()).softmax(1)
        context = steps.grid.times(attention, encoded.words)
        same = (steps.earlier.first == first[:, None]) & (first[:, None] >= SPECIAL)
        used, age = same.any(1, keepdim=True), same.byte().argmax(1, keepdim=True)
        last = torch.where(used, steps.earlier.action.gather(1, age) + self.actions * (age == 0), 2 * self.actions)
        ever = naming.new_zeros(len(first), self.actions).scatter_add_(1, steps.earlier.action, same.float())
        key = self._blank(encoded.keys.index_select(0, first))
        mixed = self.mix_action(
            torch.cat([view.state, self._drop(context), key, 3 * naming.amax(1, True), 3 * used], 1)
        )
        mixed = mixed + ever.clamp(max=1) @ self.ever_done + self.last_done.index_select(0, last[:, 0])
        state = self._drop(functional.gelu(mixed))
        logits = self.action(torch.cat([state, key], 1)).float()
        if self.hints is not None:
            logits = logits + self.hints(steps, state, attention, encoded.traits.index_select(0, first))
        return logits, state

    def second_logits(self, encoded: Encoded, steps: Steps, view: View, state: Tensor, action: Tensor) -> Tensor:
        mixed = self.mix_second(state) + self.chosen_action.index_select(0, action) + view.state
        return self.second(encoded, steps, View(self._drop(functional.gelu(mixed)), view.attention))

    def _drop(self, values: Tensor) -> Tensor:
        return drop(values, self.config.dropout, self.training)

    def _blank(self, values: Tensor) -> Tensor:
        return drop_rows(values, self.config.word_dropout, self.training)
