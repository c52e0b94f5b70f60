"""The encoder-decoder of Ghosh and Srivastava (2021), section 3.1."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from configs.schema import Config, ModelConfig
from datamodules.batch import Batch
from datamodules.module import TaskDataModule
from envs.commands import Command
from lightning_modules.policies.base import END, Coded
from lightning_modules.policies.inventory import InventoryPolicy, inventory_of
from lightning_modules.policies.ragged import Attention, Buckets, Lstm, drop, drop_rows, run_lstm

_INPUT_SCALE = 0.3
"""The typical size of an entry of a word vector or command embedding, as the LSTMs read it."""
_CONTEXT_SCALE = 6.0
"""The context is an average of small outputs. Unscaled, the previous command drowns it and the text is ignored."""


class Memory(NamedTuple):
    attention: Attention
    summary: Tensor
    """[examples, hidden]: the encoder's last output, which starts the decoder."""
    embeddings: Tensor
    """[1 + commands, dimension], of unit length. As an input, the end token stands for the start."""
    outputs: Tensor
    """[1 + commands, hidden]: the embeddings times the output matrix, so that logits cost a third as much."""


class State(NamedTuple):
    tasks: Tensor
    hidden: Tensor
    cell: Tensor


class LstmPolicy(InventoryPolicy):
    """An LSTM reads word vectors; another attends to it and scores each command against the command's embedding."""

    centre: Tensor

    def __init__(self, config: ModelConfig, inventory: Sequence[Command], dimension: int) -> None:
        super().__init__(inventory)
        self.config = config
        self.embeddings = nn.Parameter(torch.randn(len(inventory) + 1, dimension) / dimension**0.5)
        self.encoder = Lstm(dimension, config.hidden_size, batch_first=True)
        self.query = nn.Linear(dimension, config.hidden_size, bias=False)
        self.decoder = Lstm(dimension + config.hidden_size, config.hidden_size, batch_first=True)
        self.output = nn.Linear(config.hidden_size, dimension, bias=False)
        self.register_buffer("centre", torch.zeros(dimension))
        self.input_length = _INPUT_SCALE * dimension**0.5

    @classmethod
    @torch.no_grad()
    def create(cls, config: Config, data: TaskDataModule) -> Self:
        """A command's embedding starts as the mean of the pretrained vectors of its action and arguments."""
        policy = cls(config.model, data.inventory, data.train.vectors.shape[1])
        policy.centre.copy_(functional.normalize(torch.from_numpy(data.train.vectors)).mean(0))
        printed = {action.lower(): action for action in data.environment.info.grammar.arities or ()}
        actions = sorted({command.action for command in data.inventory})
        objects = sorted({name for command in data.inventory for name in command.arguments})
        vectors = torch.from_numpy(data.text.embed([*(printed.get(action, action) for action in actions), *objects]))
        action_vectors, object_vectors = (
            _centred(actions, vectors[: len(actions)]),
            _centred(objects, vectors[len(actions) :]),
        )
        for code, (action, arguments, _) in enumerate(data.inventory, start=END + 1):
            total = action_vectors[action] + sum(object_vectors[name] for name in arguments)
            if total.any():
                policy.embeddings[code] = functional.normalize(total, dim=0)
        return policy

    @classmethod
    def restore(cls, config: Config, blueprint: dict[str, Any]) -> Self:
        return cls(config.model, inventory_of(blueprint), blueprint["dimension"])

    def blueprint(self) -> dict[str, Any]:
        return super().blueprint() | {"dimension": len(self.centre)}

    def encode(self, batch: Batch) -> Memory:
        words = (functional.normalize(batch.vectors) - self.centre) * self.input_length
        words = drop_rows(words.index_select(0, batch.tokens), self.config.word_dropout, self.training)
        buckets = Buckets(batch.lengths, words.device)
        encoded = run_lstm(self.encoder, buckets, buckets.pad(words))
        summary = buckets.unpad(encoded).index_select(0, buckets.last)
        embeddings = functional.normalize(self.embeddings)
        return Memory(Attention(buckets, encoded), summary, embeddings, embeddings @ self.output.weight)

    def start(self, memory: Memory, tasks: Tensor) -> State:
        hidden = memory.summary.index_select(0, tasks)[None]
        return self._step(memory, State(tasks, hidden, torch.zeros_like(hidden)), torch.full_like(tasks, END))

    def advance(self, memory: Memory, state: State, parents: Tensor, codes: Tensor) -> State:
        kept = State(state.tasks[parents], state.hidden.index_select(1, parents), state.cell.index_select(1, parents))
        return self._step(memory, kept, codes)

    def logits(self, memory: Memory, state: State) -> Tensor:
        return functional.linear(state.hidden[0], memory.outputs)

    def score(self, memory: Memory, programs: Coded) -> Tensor:
        tasks, codes, steps = programs
        chosen = torch.arange(codes.shape[1], device=codes.device) < steps[:, None]
        previous = functional.pad(codes[:, :-1], (1, 0), value=END)[chosen]
        inputs = self._inputs(memory, tasks.repeat_interleave(steps), previous)
        buckets = Buckets(steps, codes.device)
        outputs = run_lstm(self.decoder, buckets, buckets.pad(inputs), memory.summary.index_select(0, tasks))
        logits = functional.linear(drop(buckets.unpad(outputs), self.config.dropout, self.training), memory.outputs)
        log_probs = -functional.cross_entropy(logits.float(), codes[chosen], reduction="none")
        return log_probs.new_zeros(codes.shape).masked_scatter(chosen, log_probs)

    def _inputs(self, memory: Memory, tasks: Tensor, previous: Tensor) -> Tensor:
        # Equation 1 also adds a term for the decoder's state. It is the same for every word and cancels in the
        # softmax, so attention needs only the previous command and teacher forcing needs no loop.
        distinct, which = previous.unique(return_inverse=True)
        embedded = memory.embeddings.index_select(0, distinct) * self.input_length
        context = memory.attention(self.query(embedded).index_select(0, which), tasks)
        embedded = drop_rows(embedded.index_select(0, which), self.config.word_dropout, self.training)
        return torch.cat([embedded, drop(context, self.config.dropout, self.training) * _CONTEXT_SCALE], 1)

    def _step(self, memory: Memory, state: State, previous: Tensor) -> State:
        inputs = self._inputs(memory, state.tasks, previous).unsqueeze(1)
        return State(state.tasks, *self.decoder(inputs, (state.hidden, state.cell))[1])


def _centred(names: Sequence[str], vectors: Tensor) -> dict[str, Tensor]:
    """Unit vectors less their mean, which holds what all actions or all objects have in common."""
    unit = functional.normalize(vectors)
    return dict(zip(names, unit - unit.mean(0), strict=True))
