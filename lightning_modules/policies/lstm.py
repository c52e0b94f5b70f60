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
from lightning_modules.policies.inventory import InventoryPolicy, chosen_log_probs, inventory_of
from lightning_modules.policies.packed import Packing, cell_step, recur
from lightning_modules.policies.ragged import Attention, Buckets, drop

_INPUT_SCALE = 0.3
"""The typical size of an entry of a word vector or command embedding, as the LSTMs read it."""
_CONTEXT_SCALE = 6.0
"""The context is an average of small outputs. Unscaled, the previous command drowns it and the text is ignored."""


class _Weights(nn.LSTM):
    """Only its parameters are used. `packed.recur` does the rest."""

    weight_ih_l0: Tensor
    weight_hh_l0: Tensor
    bias_ih_l0: Tensor
    bias_hh_l0: Tensor


class Memory(NamedTuple):
    attention: Attention
    summary: Tensor
    """[examples, hidden]: the encoder's last output, which starts the decoder."""
    queries: Tensor
    """[1 + commands, hidden]: what each previous command looks for in the words. The end token stands for the start."""
    gates: Tensor
    """[2 + commands, 4 * hidden]: what each adds to the decoder's gates. The last row is for a dropped one."""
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
        self.encoder = _Weights(dimension, config.hidden_size)
        self.query = nn.Linear(dimension, config.hidden_size, bias=False)
        self.decoder = _Weights(dimension + config.hidden_size, config.hidden_size)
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
        packing, buckets = Packing(batch.lengths, words.device), Buckets(batch.lengths, words.device)
        tokens = self._dropping(batch.tokens, len(words))[packing.source]
        encoded = recur(_gate_table(self.encoder, words).index_select(0, tokens), self.encoder.weight_hh_l0, packing)
        embeddings = functional.normalize(self.embeddings)
        inputs = embeddings * self.input_length
        tables = self.query(inputs), _gate_table(self.decoder, inputs), embeddings @ self.output.weight
        return Memory(Attention(buckets, buckets.pad(encoded)), encoded.index_select(0, buckets.last), *tables)

    def start(self, memory: Memory, tasks: Tensor) -> State:
        hidden = memory.summary.index_select(0, tasks)
        return self._step(memory, State(tasks, hidden, torch.zeros_like(hidden)), torch.full_like(tasks, END))

    def advance(self, memory: Memory, state: State, parents: Tensor, codes: Tensor) -> State:
        return self._step(memory, State(*(part.index_select(0, parents) for part in state)), codes)

    def logits(self, memory: Memory, state: State) -> Tensor:
        return functional.linear(state.hidden, memory.outputs)

    def score(self, memory: Memory, programs: Coded) -> Tensor:
        tasks, codes, steps = programs
        chosen = torch.arange(codes.shape[1], device=codes.device) < steps[:, None]
        previous = functional.pad(codes[:, :-1], (1, 0), value=END)[chosen]
        packing = Packing(steps, codes.device)
        gates = self._gates(memory, tasks.repeat_interleave(steps), previous, packing.source)
        outputs = recur(gates, self.decoder.weight_hh_l0, packing, memory.summary.index_select(0, tasks))
        log_probs = chosen_log_probs(drop(outputs, self.config.dropout, self.training), memory.outputs, codes[chosen])
        return log_probs.new_zeros(codes.shape).masked_scatter(chosen, log_probs)

    def _gates(self, memory: Memory, tasks: Tensor, previous: Tensor, order: Tensor | None = None) -> Tensor:
        # Equation 1 also adds a term for the decoder's state. It is the same for every word and cancels in the
        # softmax, so attention needs only the previous command and can be done for all steps at once.
        context = memory.attention(memory.queries.index_select(0, previous), tasks)
        previous = self._dropping(previous, len(memory.queries))
        context = drop(context, self.config.dropout, self.training)
        if order is not None:
            previous, context = previous[order], context.index_select(0, order)
        weight = self.decoder.weight_ih_l0[:, len(self.centre) :]
        return torch.addmm(memory.gates.index_select(0, previous), context, weight.T, alpha=_CONTEXT_SCALE)

    def _step(self, memory: Memory, state: State, previous: Tensor) -> State:
        gates = torch.addmm(self._gates(memory, state.tasks, previous), state.hidden, self.decoder.weight_hh_l0.T)
        return State(state.tasks, *cell_step(gates.float(), state.cell))

    def _dropping(self, rows: Tensor, blank: int) -> Tensor:
        """Word dropout: some rows of a table are replaced by the one for an input of zeros."""
        if not (self.training and self.config.word_dropout):
            return rows
        return rows.masked_fill(torch.rand(len(rows), device=rows.device) < self.config.word_dropout, blank)


def _gate_table(lstm: _Weights, inputs: Tensor) -> Tensor:
    """[inputs + 1, 4 * hidden]: what each of the LSTM's leading inputs adds to its gates, and then what zeros add."""
    weight = lstm.weight_ih_l0[:, : inputs.shape[1]]
    return functional.linear(functional.pad(inputs, (0, 0, 0, 1)), weight, lstm.bias_ih_l0 + lstm.bias_hh_l0)


def _centred(names: Sequence[str], vectors: Tensor) -> dict[str, Tensor]:
    """Unit vectors less their mean, which holds what all actions or all objects have in common."""
    unit = functional.normalize(vectors)
    return dict(zip(names, unit - unit.mean(0), strict=True))
