"""Runs T5's decoder on a few more tokens, from cached keys and values.

The cache in transformers needs rows of one length, and a copy of the description and of the program for each beam.
Here rows differ in length, and all the continuations of a row read the same copy. Dropout must be off.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional


@dataclass
class Memory:
    decoder: Any
    states: Tensor
    """[examples, tokens, width]: the encoder's output."""
    mask: Tensor
    """[examples, tokens]: false on padding."""

    @cached_property
    def layers(self) -> list[Tensor]:
        """Each layer's keys and values: [2, examples, heads, tokens, head width]."""
        attentions = (block.layer[1].EncDecAttention for block in self.decoder.block)
        return [_keys_and_values(each, self.states).transpose(2, 3).contiguous() for each in attentions]


class Past(NamedTuple):
    """The tokens of whole commands, padded on the right."""

    tasks: Tensor
    lengths: Tensor
    layers: list[Tensor]
    """[2, rows, heads, tokens, head width] each."""

    @classmethod
    def empty(cls, memory: Memory, tasks: Tensor) -> "Past":
        return cls(tasks, torch.zeros_like(tasks), [layer[:, :, :, :0][:, tasks] for layer in memory.layers])

    def select(self, rows: Tensor) -> "Past":
        return Past(self.tasks[rows], self.lengths[rows], [layer.index_select(1, rows) for layer in self.layers])


class Draft:
    """Tokens that may follow a `Past`, as columns. Several columns can be alternatives for one position."""

    def __init__(self, memory: Memory, past: Past) -> None:
        self.memory = memory
        self.past = past
        self.layers = [layer[:, :, :, :0] for layer in past.layers]
        self.offsets = past.lengths[:0]

    def read(self, tokens: Tensor, live: Tensor, offsets: Tensor, visible: Tensor) -> Tensor:
        """Add `tokens` [rows, new] as columns, and return the decoder's output for them, or 0 where not `live`.

        They stand `offsets` [new] after the past, and attend to it and to the `visible` [rows, new, all columns].
        """
        decoder = self.memory.decoder
        self.offsets = torch.cat([self.offsets, offsets])
        bias = self._bias(offsets, visible)
        rows, columns = live.nonzero(as_tuple=True)
        tasks = self.past.tasks[rows]
        places = torch.arange(len(tasks), device=tasks.device) - torch.searchsorted(tasks, tasks)
        by_row = _Grid(rows, columns, *live.shape)
        by_task = _Grid(tasks, places, len(self.memory.mask), int(places.max()) + 1)
        padding = torch.where(self.memory.mask, 0.0, -torch.inf)[:, None, None]

        hidden = decoder.embed_tokens(tokens[rows, columns])
        for index, block in enumerate(decoder.block):
            own, cross, feed_forward = block.layer
            attention, normed = own.SelfAttention, own.layer_norm(hidden)
            new = torch.stack([by_row.spread(part) for part in _keys_and_values(attention, normed)])
            self.layers[index] = torch.cat([self.layers[index], new], 3)
            hidden = hidden + _attend(attention, normed, by_row, [self.past.layers[index], self.layers[index]], bias)
            normed = cross.layer_norm(hidden)
            hidden = hidden + _attend(cross.EncDecAttention, normed, by_task, [self.memory.layers[index]], padding)
            hidden = feed_forward(hidden)
        hidden = decoder.final_layer_norm(hidden)
        return hidden.new_zeros(*live.shape, hidden.shape[1]).index_put_((rows, columns), hidden)

    def _bias(self, offsets: Tensor, visible: Tensor) -> Tensor:
        """[rows, heads, new, past tokens + columns]: T5's bias for each distance, and -inf on what is hidden."""
        lengths = self.past.lengths[:, None]
        earlier = torch.arange(self.past.layers[0].shape[3], device=lengths.device).expand(len(lengths), -1)
        positions = torch.cat([earlier, lengths + self.offsets], 1)
        distances = ((lengths + offsets)[:, :, None] - positions[:, None]).clamp(min=0)
        seen = torch.cat([(earlier < lengths)[:, None].expand(-1, len(offsets), -1), visible], 2)
        by_distance = self.memory.decoder.block[0].layer[0].SelfAttention.compute_bias(positions.shape[1], 1)
        return by_distance[0, :, :, 0][:, distances].masked_fill(~seen, -torch.inf).transpose(0, 1)


def extend(memory: Memory, past: Past, tokens: Tensor, counts: Tensor) -> tuple[Past, Tensor]:
    """The past followed by the first `counts` [rows] of `tokens` [rows, new], and the output at the last of them."""
    rows, offsets = (torch.arange(size, device=tokens.device) for size in tokens.shape)
    draft = Draft(memory, past)
    causal = (offsets <= offsets[:, None]).expand(len(rows), -1, -1)
    outputs = draft.read(tokens, offsets < counts[:, None], offsets, causal)
    lengths = past.lengths + counts
    longest, places = int(lengths.max()), (past.lengths[:, None] + offsets)[None, :, None, :, None]
    layers = [
        functional.pad(old, (0, 0, 0, len(offsets))).scatter_(3, places.expand_as(new), new)[:, :, :, :longest]
        for old, new in zip(past.layers, draft.layers, strict=True)
    ]
    return Past(past.tasks, lengths, layers), outputs[rows, counts - 1]


class _Grid(NamedTuple):
    """Where each token stands in a padded table, whose rows attend to the same keys."""

    rows: Tensor
    columns: Tensor
    height: int
    width: int

    def spread(self, values: Tensor) -> Tensor:
        """From [tokens, heads, head width] to [height, heads, width, head width]."""
        table = values.new_zeros(self.height, self.width, *values.shape[1:])
        return table.index_put_((self.rows, self.columns), values).transpose(1, 2)


def _keys_and_values(attention: Any, hidden: Tensor) -> Tensor:
    return torch.stack([attention.k(hidden), attention.v(hidden)]).unflatten(-1, (attention.n_heads, -1))


def _attend(attention: Any, hidden: Tensor, grid: _Grid, sources: list[Tensor], bias: Tensor) -> Tensor:
    """Attention over the keys and values of all `sources` together, without copying them into one tensor."""
    queries = grid.spread(attention.q(hidden).unflatten(-1, (attention.n_heads, -1)))
    scores = torch.cat([queries @ keys.mT for keys, _ in sources], -1) + bias
    weights = scores.softmax(-1).split([source.shape[3] for source in sources], -1)
    mixed = torch.stack([part @ values for part, (_, values) in zip(weights, sources, strict=True)]).sum(0)
    return attention.o(mixed[grid.rows, :, grid.columns].flatten(1))
