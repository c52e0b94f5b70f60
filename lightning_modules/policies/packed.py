"""An LSTM whose inputs are already multiplied by its input weights, over sequences with no padding.

Torch's own LSTM does that product for every token. A batch has far fewer distinct words and commands than tokens, so
looking the products up in a table saves most of the arithmetic.
"""

from typing import Any

import torch
from torch import Tensor


class Packing:
    """Reorders a *flat* tensor, which holds sequences end to end, to go step by step with the longest one first."""

    def __init__(self, lengths: Tensor, device: torch.device) -> None:
        lengths = lengths.cpu()
        ordered, order = lengths.sort(descending=True, stable=True)
        steps = torch.arange(int(ordered[0]))[:, None]
        alive = steps < ordered
        source = ((lengths.cumsum(0) - lengths)[order] + steps)[alive]
        self.sizes: list[int] = alive.sum(1).tolist()
        self.order, self.source, self.back = order.to(device), source.to(device), source.argsort().to(device)


def recur(gates: Tensor, weight: Tensor, packing: Packing, hidden: Tensor | None = None) -> Tensor:
    """Flat outputs, from packed `gates` [tokens, 4 * size] that it overwrites, and `hidden` [sequences, size] or 0."""
    start = weight.new_zeros(len(packing.order), weight.shape[1]) if hidden is None else hidden[packing.order]
    with torch.autocast(gates.device.type, enabled=False):
        outputs, _ = _Recurrence.apply(gates.float(), weight, start.float(), packing.sizes)
    return outputs.index_select(0, packing.back)


def cell_step(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """The next hidden and cell states, from gates that include the recurrent term."""
    entry, forget, fresh, output = gates.chunk(4, 1)
    cell = torch.addcmul(forget.sigmoid() * cell, entry.sigmoid(), fresh.tanh())
    return output.sigmoid() * cell.tanh(), cell


class _Recurrence(torch.autograd.Function):
    """`cell_step` in place, with a backward pass that leaves only four operations inside the loop."""

    @staticmethod
    def forward(ctx: Any, gates: Tensor, weight: Tensor, start: Tensor, sizes: list[int]) -> tuple[Tensor, Tensor]:
        size = weight.shape[1]
        cells, squashed, outputs = (gates.new_empty(len(gates), size) for _ in range(3))
        hidden, cell, transposed = start, torch.zeros_like(start), weight.T.contiguous()
        hiddens_before, cells_before = [], []
        for step, now, tanh, out in zip(
            *(part.split(sizes) for part in (gates, cells, squashed, outputs)), strict=True
        ):
            hiddens_before.append(hidden := hidden[: len(step)])
            cells_before.append(cell := cell[: len(step)])
            entry, forget, fresh, output = step.addmm_(hidden, transposed).chunk(4, 1)
            fresh.mul_(2)  # tanh(x) = 2 sigmoid(2x) - 1, and one call on whole rows is faster than three on parts
            step.sigmoid_()
            fresh.mul_(2).sub_(1)
            cell = torch.mul(forget, cell, out=now).addcmul_(entry, fresh)
            hidden = torch.mul(output, torch.tanh(cell, out=tanh), out=out)
        ctx.mark_dirty(gates)
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(gates, weight, torch.cat(hiddens_before), torch.cat(cells_before), squashed)
        ctx.sizes = sizes
        return outputs, gates

    @staticmethod
    def backward(ctx: Any, to_outputs: Tensor, _: Any) -> tuple[Tensor, Tensor, Tensor, None]:
        gates, weight, hiddens_before, cells_before, squashed = ctx.saved_tensors
        entry, forget, fresh, output = gates.chunk(4, 1)
        to_gates = gates.new_empty(len(gates), 4, weight.shape[1])
        # Each gate's derivative, still to be multiplied by that of the cell, or for the last by that of the output.
        torch.ops.aten.sigmoid_backward(fresh, entry, grad_input=to_gates[:, 0])
        torch.ops.aten.sigmoid_backward(cells_before, forget, grad_input=to_gates[:, 1])
        torch.ops.aten.tanh_backward(entry, fresh, grad_input=to_gates[:, 2])
        torch.ops.aten.sigmoid_backward(squashed, output, grad_input=to_gates[:, 3])
        to_cells = torch.ops.aten.tanh_backward(output, squashed)
        later_gates, later_cell = gates[:0], squashed[:0]
        parts = (part.split(ctx.sizes)[::-1] for part in (to_gates, to_outputs.clone(), to_cells, forget))
        for step, to_hidden, to_cell, kept in zip(*parts, strict=True):
            to_hidden[: len(later_gates)].addmm_(later_gates, weight)
            to_cell.mul_(to_hidden)[: len(later_cell)].add_(later_cell)
            step[:, :3].mul_(to_cell[:, None])
            step[:, 3].mul_(to_hidden)
            later_gates, later_cell = step.flatten(1), to_cell.mul_(kept)
        to_gates = to_gates.flatten(1)
        return to_gates, to_gates.T @ hiddens_before, later_gates @ weight, None
