"""Recurrence and attention over sequences of very different lengths, with little padding."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

_CUTS = (0.45, 0.8, 0.95)
"""Where sequences sorted by length are split. Long ones are rare, so their buckets are small."""
_FEWEST_TO_SPLIT = 48


class Buckets:
    """Groups sequences by length. A *flat* tensor holds them end to end, [sum of lengths, ...]."""

    def __init__(self, lengths: Tensor, device: torch.device) -> None:
        lengths = lengths.cpu()
        count = len(lengths)
        ordered, order = lengths.sort(stable=True)
        ends = lengths.cumsum(0)
        cuts = [round(count * cut) for cut in _CUTS] if count >= _FEWEST_TO_SPLIT else []
        self.shapes: list[tuple[int, int]] = []
        sources, masks = [], []
        for first, stop in pairwise([0, *cuts, count]):
            # Even widths halve the number of shapes for which the LSTM library builds a kernel.
            columns = torch.arange((int(ordered[stop - 1]) + 1) // 2 * 2)
            rows = order[first:stop, None]
            sources.append(torch.minimum(ends[rows] - lengths[rows] + columns, ends[rows] - 1).flatten())
            masks.append(columns < lengths[rows])
            self.shapes.append((stop - first, len(columns)))
        source = torch.cat(sources)
        real = torch.cat([mask.flatten() for mask in masks]).nonzero().squeeze(1)
        self.masks = [mask.to(device) for mask in masks]
        self.order = order.to(device)
        self.position = order.argsort().to(device)
        self.last = (ends - 1).to(device)
        """The row of a flat tensor that holds each sequence's last item."""
        self._source = source.to(device)
        self._back = torch.empty_like(real).index_copy_(0, source[real], real).to(device)

    def pad(self, flat: Tensor) -> list[Tensor]:
        """One [sequences, width, ...] tensor for each bucket."""
        parts = flat.index_select(0, self._source).split([rows * width for rows, width in self.shapes])
        return [part.unflatten(0, shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def unpad(self, padded: Sequence[Tensor]) -> Tensor:
        return torch.cat([part.flatten(0, 1) for part in padded]).index_select(0, self._back)

    def split(self, ordered: Tensor) -> Sequence[Tensor]:
        """Cut a tensor with one row for each sequence, arranged by `order`, into the buckets."""
        return ordered.split([rows for rows, _ in self.shapes])


class Lstm(nn.LSTM):
    """Stays in float32 on the CPU, where only processors with AVX-512 have a bfloat16 LSTM."""

    def forward(self, inputs: Tensor, state: tuple[Tensor, Tensor] | None = None) -> Any:  # type: ignore[override]
        if not (inputs.is_cpu and torch.is_autocast_enabled("cpu")):
            return super().forward(inputs, state)
        with torch.autocast("cpu", enabled=False):
            return super().forward(inputs.float(), state and (state[0].float(), state[1].float()))

    def step(self, inputs: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
        """One step of a one-layer LSTM, all [rows, size]. The fused kernel takes longer than this just to start."""
        with torch.autocast("cpu", enabled=False):
            return torch.lstm_cell(inputs.float(), (hidden.float(), cell.float()), *self.parameters())


def run_lstm(lstm: nn.LSTM, buckets: Buckets, inputs: Sequence[Tensor], hidden: Tensor | None = None) -> list[Tensor]:
    """The outputs of a batch-first LSTM for padded inputs, from `hidden` [sequences, size] or else from zeros."""
    if hidden is None:
        return [lstm(part)[0] for part in inputs]
    starts = buckets.split(hidden.index_select(0, buckets.order))
    return [
        lstm(part, (start[None], torch.zeros_like(start)[None]))[0] for part, start in zip(inputs, starts, strict=True)
    ]


class Grid:
    """Lays rows out by task, [tasks, most rows of one task, ...], so that each meets its own task's matrices.

    `tasks` is ascending. `places` gives each task's place in the grid, if that is not its number.
    """

    def __init__(self, tasks: Tensor, count: int, places: Tensor | None = None) -> None:
        slots = torch.arange(len(tasks), device=tasks.device) - torch.searchsorted(tasks, tasks)
        self.shape = count, int(slots.max()) + 1
        self.cells = (tasks if places is None else places[tasks]) * self.shape[1] + slots

    def spread(self, rows: Tensor) -> Tensor:
        empty = rows.new_zeros(self.shape[0] * self.shape[1], rows.shape[1])
        return empty.index_copy_(0, self.cells, rows).unflatten(0, self.shape)

    def collect(self, grid: Tensor) -> Tensor:
        return grid.flatten(0, 1).index_select(0, self.cells)

    def times(self, rows: Tensor, matrices: Tensor) -> Tensor:
        return rows @ matrices[0] if len(matrices) == 1 else self.collect(self.spread(rows) @ matrices)


class Attention:
    """Dot-product attention over the encoded words of a batch."""

    def __init__(self, buckets: Buckets, words: Sequence[Tensor]) -> None:
        self.buckets = buckets
        self.words = words
        self.biases = [
            torch.zeros_like(mask, dtype=part.dtype).masked_fill(~mask, -torch.inf).unsqueeze(1)
            for mask, part in zip(buckets.masks, words, strict=True)
        ]

    def __call__(self, queries: Tensor, tasks: Tensor) -> Tensor:
        """[queries, size]: what each query finds in the description `tasks[i]`. `tasks` must be ascending."""
        grid = Grid(tasks, len(self.buckets.order), self.buckets.position)
        found = [
            torch.baddbmm(bias, part, words.mT).softmax(-1) @ words
            for part, words, bias in zip(self.buckets.split(grid.spread(queries)), self.words, self.biases, strict=True)
        ]
        return grid.collect(torch.cat(found))


def drop(values: Tensor, rate: float, training: bool) -> Tensor:
    """Dropout from uniform numbers, which on a CPU is several times faster than from Bernoulli draws."""
    if not training or rate == 0:
        return values
    return values * torch.rand_like(values).ge_(rate).div_(1 - rate)


def drop_rows(values: Tensor, rate: float, training: bool) -> Tensor:
    """Blank whole rows, as if their words were unknown. The rest keep their size."""
    if not training or rate == 0:
        return values
    return values * torch.rand_like(values[:, :1]).ge_(rate)
