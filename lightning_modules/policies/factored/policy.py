"""Commands from three choices: an object or the end, an action for it, and a second object if the action takes one."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from configs.schema import Config, ModelConfig
from datamodules.batch import Batch
from datamodules.module import TaskDataModule
from envs.commands import Command
from envs.errors import InputError
from lightning_modules.policies.base import END, Coded, Policy, draw
from lightning_modules.policies.factored.mentions import WINDOW, Layers, Mentions, Steps, directions
from lightning_modules.policies.factored.network import Encoded, Network, View
from lightning_modules.policies.factored.vocabulary import NOTHING, SPECIAL, Parts, Vocabulary
from lightning_modules.policies.ragged import Buckets, run_lstm

_NEVER = -1e4
_EXAMPLES_FOR_SCALE = 1000


class Memory(NamedTuple):
    mentions: Mentions
    members: list[tuple[Network, Encoded]]


class Point(NamedTuple):
    """Some steps, as each member sees them."""

    steps: Steps
    views: list[View]

    def take(self, rows: Tensor) -> "Point":
        return Point(self.steps.take(rows), [view.take(rows) for view in self.views])


class State(NamedTuple):
    """Samples share long prefixes, so only distinct ones are computed. Row i is row `nodes[i]` of the rest."""

    nodes: Tensor
    point: Point
    recurrent: list[tuple[Tensor, Tensor]]


class FactoredPolicy(Policy):
    """Can write any action with any objects of the catalogue, and never an empty program.

    Supervised training scores each member on its own. Everything else uses the mean of their logits.
    """

    draws = 3
    needs_context = True
    action_names: Tensor
    arities: Tensor
    centre: Tensor
    names: Tensor
    traits: Tensor

    def __init__(self, config: ModelConfig, vocabulary: Vocabulary, dimension: int, traits: int, layers: int) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.register_buffer("arities", torch.tensor(list(vocabulary.arities.values())), persistent=False)
        self.register_buffer("centre", torch.zeros(dimension))
        self.register_buffer("names", torch.zeros(vocabulary.size, dimension))
        self.register_buffer("traits", torch.zeros(vocabulary.size, traits))
        hinted = len(vocabulary.actions) if config.action_hints else 0
        self.register_buffer("action_names", torch.zeros(hinted, dimension), persistent=config.action_hints)
        self.layers = Layers(layers, dimension)
        shape = len(vocabulary.actions), vocabulary.size, dimension, traits, layers
        self.members = nn.ModuleList(Network(config, *shape) for _ in range(config.members))

    @classmethod
    def create(cls, config: Config, data: TaskDataModule) -> Self:
        info = data.environment.info
        arities = {action.lower(): arity for action, arity in data.arities.items()}
        if max(arities.values()) > 2:
            raise InputError(
                "policy=factored needs a grammar whose actions take at most two arguments. Use policy=lstm."
            )
        vectors = torch.from_numpy(data.text.embed(data.objects))
        kinds = sorted({trait for traits in info.traits.values() for trait in traits})
        context = (data.train.context or ())[: min(len(data.labelled), _EXAMPLES_FOR_SCALE)]
        layers = config.text.layers if context else 1
        policy = cls(config.model, Vocabulary(arities, data.objects), vectors.shape[1], len(kinds), layers)
        if layers > 1:
            policy.layers.fit(torch.from_numpy(np.concatenate(context)))
        policy.centre.copy_(functional.normalize(vectors).mean(0))
        policy.names[SPECIAL:] = directions(vectors, policy.centre)
        if config.model.action_hints:
            policy.action_names[:] = directions(torch.from_numpy(data.text.embed(list(data.arities))), policy.centre)
        traits = [[float(kind in info.traits.get(name, ())) for kind in kinds] for name in data.objects]
        policy.traits[SPECIAL:] = torch.tensor(traits)
        return policy

    @classmethod
    def restore(cls, config: Config, blueprint: dict[str, Any]) -> Self:
        vocabulary = Vocabulary(blueprint["arities"], blueprint["objects"])
        return cls(config.model, vocabulary, blueprint["dimension"], blueprint["traits"], blueprint.get("layers", 1))

    def blueprint(self) -> dict[str, Any]:
        words = {"arities": self.vocabulary.arities, "objects": self.vocabulary.objects}
        return words | {"dimension": len(self.centre), "traits": self.traits.shape[1], "layers": self.layers.count}

    def code(self, command: Command) -> int:
        return self.vocabulary.code(command.bare())

    def command(self, code: int) -> Command:
        return self.vocabulary.command(code)

    def encode(self, batch: Batch) -> Memory:
        mentions = Mentions(batch, self.layers, self.centre, self.names, self.action_names)
        members = cast(Iterable[Network], self.members)
        return Memory(mentions, [(member, member.encode(mentions, self.names, self.traits)) for member in members])

    def start(self, memory: Memory, tasks: Tensor) -> State:
        distinct, nodes = tasks.unique(return_inverse=True)
        summaries = [encoded.summary[distinct] for _, encoded in memory.members]
        steps = Steps(self.vocabulary, memory.mentions, distinct, distinct.new_full((len(distinct), WINDOW), END))
        return self._step(memory, nodes, steps, [(summary, torch.zeros_like(summary)) for summary in summaries])

    def advance(self, memory: Memory, state: State, parents: Tensor, codes: Tensor) -> State:
        span = self.vocabulary.size**2 * len(self.arities)
        distinct, nodes = (state.nodes[parents] * span + codes).unique(return_inverse=True)
        before, old = distinct // span, state.point.steps
        history = torch.cat([(distinct % span)[:, None], old.history[before, :-1]], 1)
        steps = Steps(self.vocabulary, memory.mentions, old.tasks[before], history)
        recurrent = [(hidden.index_select(0, before), cell.index_select(0, before)) for hidden, cell in state.recurrent]
        return self._step(memory, nodes, steps, recurrent)

    def sample(self, memory: Memory, state: State, noise: Tensor) -> tuple[Tensor, Tensor]:
        def choose(probabilities: Tensor, uniform: Tensor) -> tuple[Tensor, Tensor]:
            chosen = draw(probabilities, uniform)
            return chosen, probabilities.gather(1, chosen[:, None])[:, 0].clamp(min=1e-37).log()

        first, log_probs = choose(self._first(memory, state.point)[0].softmax(1)[state.nodes], noise[:, 0])
        pairs, pair = (state.nodes * self.vocabulary.size + first).unique(return_inverse=True)
        point = state.point.take(pairs // self.vocabulary.size)
        logits, states = self._action(memory, point, pairs % self.vocabulary.size)
        action, action_log_probs = choose(logits[0].softmax(1)[pair], noise[:, 1])
        second, log_probs = torch.where(first == END, END, NOTHING), log_probs + action_log_probs
        if len(rows := self._binary(first, action)):
            logits = self._second(memory, point, states, pair[rows], action[rows])
            second[rows], second_log_probs = choose(logits[0].softmax(1), noise[rows, 2])
            log_probs[rows] += second_log_probs
        return self.vocabulary.join(Parts(first, action, second)), log_probs

    def propose(self, memory: Memory, state: State, width: int) -> tuple[Tensor, Tensor]:
        """A beam over the three choices."""
        count, device = len(state.point.steps.tasks), state.nodes.device
        tried = min(max(width, 3), 8, self.vocabulary.size)
        scores, objects = self._first(memory, state.point)[0].log_softmax(1).topk(tried)
        point = state.point.take(torch.arange(count, device=device).repeat_interleave(tried))
        logits, states = self._action(memory, point, objects.flatten())
        totals = (scores.view(-1, 1) + logits[0].log_softmax(1)).view(count, -1)
        totals, best = totals.topk(min(width + 1, totals.shape[1]))
        pair = (best // len(self.arities) + tried * torch.arange(count, device=device)[:, None]).flatten()
        first, action = objects.flatten()[pair], (best % len(self.arities)).flatten()
        seconds = min(width, 3, len(self.vocabulary.objects))
        second = torch.where(first == END, END, NOTHING)[:, None].repeat(1, seconds)
        extra = functional.pad(totals.new_zeros(len(pair), 1), (0, seconds - 1), value=_NEVER)
        if len(rows := self._binary(first, action)):
            logits = self._second(memory, point, states, pair[rows], action[rows])
            extra[rows], second[rows] = logits[0].log_softmax(1).topk(seconds)
        codes = self.vocabulary.join(Parts(first[:, None], action[:, None], second)).view(count, -1)
        totals, best = (totals.view(-1, 1) + extra).view(count, -1).topk(min(width, codes.shape[1]))
        return codes.gather(1, best)[state.nodes], totals.masked_fill(totals < _NEVER / 2, -torch.inf)[state.nodes]

    def score(self, memory: Memory, programs: Coded) -> Tensor:
        def log_probs(logits: list[Tensor], chosen: Tensor) -> Tensor:
            return -torch.stack([functional.cross_entropy(part, chosen, reduction="none") for part in logits]).mean(0)

        tasks, codes, lengths = programs
        chosen = torch.arange(codes.shape[1], device=codes.device) < lengths[:, None]
        history = functional.pad(codes[:, :-1], (WINDOW, 0), value=END).unfold(1, WINDOW, 1).flip(2)[chosen]
        steps = Steps(self.vocabulary, memory.mentions, tasks.repeat_interleave(lengths), history)
        buckets, views = Buckets(lengths, codes.device), []
        for member, encoded in memory.members:
            inputs = buckets.pad(member.decoder_inputs(encoded, steps))
            outputs = run_lstm(member.decoder, buckets, inputs, encoded.summary.index_select(0, tasks))
            views.append(member.view(encoded, steps, buckets.unpad(outputs)))
        point, (first, action, second) = Point(steps, views), self.vocabulary.split(codes[chosen])
        logits, states = self._action(memory, point, first)
        total = log_probs(self._first(memory, point), first) + log_probs(logits, action)
        # Row 0 always goes through, counting only if it has a second object, since DDP needs every parameter used.
        rows = (second >= SPECIAL).index_fill(0, tasks.new_zeros(1), True).nonzero()[:, 0]
        seconds = log_probs(self._second(memory, point, states, rows, action[rows]), second[rows])
        total = total.index_add(0, rows, seconds * (second[rows] >= SPECIAL))
        return total.new_zeros(codes.shape).masked_scatter(chosen, total)

    def _step(self, memory: Memory, nodes: Tensor, steps: Steps, recurrent: list[tuple[Tensor, Tensor]]) -> State:
        views, after = [], []
        for (member, encoded), before in zip(memory.members, recurrent, strict=True):
            hidden, cell = member.decoder.step(member.decoder_inputs(encoded, steps), *before)
            views.append(member.view(encoded, steps, hidden))
            after.append((hidden, cell))
        return State(nodes, Point(steps, views), after)

    def _first(self, memory: Memory, point: Point) -> list[Tensor]:
        members = zip(memory.members, point.views, strict=True)
        logits = [member.first(encoded, point.steps, view) for (member, encoded), view in members]
        banned = torch.zeros_like(logits[0], dtype=torch.bool)
        banned[:, END] = point.steps.history[:, 0] == END
        banned[:, NOTHING] = self.arities.all()
        return self._pool(logits, banned)

    def _action(self, memory: Memory, point: Point, first: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        members = zip(memory.members, point.views, strict=True)
        outputs = [member.action_logits(encoded, point.steps, view, first) for (member, encoded), view in members]
        fits = (self.arities > 0) == (first[:, None] >= SPECIAL)
        fits = torch.where(first[:, None] == END, torch.arange(len(self.arities), device=first.device) == END, fits)
        return self._pool([logits for logits, _ in outputs], ~fits), [state for _, state in outputs]

    def _second(self, memory: Memory, point: Point, states: list[Tensor], rows: Tensor, action: Tensor) -> list[Tensor]:
        point = point.take(rows)
        logits = [
            member.second_logits(encoded, point.steps, view, state.index_select(0, rows), action)
            for (member, encoded), view, state in zip(memory.members, point.views, states, strict=True)
        ]
        return self._pool(logits, torch.arange(self.vocabulary.size, device=rows.device) < SPECIAL)

    def _pool(self, logits: list[Tensor], banned: Tensor) -> list[Tensor]:
        """Each member's logits while training on experts, and otherwise only their mean."""
        pooled = logits if self.training or len(logits) == 1 else [sum(logits[1:], logits[0]) / len(logits)]
        return [part.masked_fill(banned, _NEVER) for part in pooled]

    def _binary(self, first: Tensor, action: Tensor) -> Tensor:
        return ((self.arities[action] == 2) & (first >= SPECIAL)).nonzero()[:, 0]
