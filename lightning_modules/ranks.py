"""Putting together what the devices of a job hold."""

from typing import Any

from torch import Tensor, distributed

from datamodules.batch import Batch


def gather_rows(values: Tensor, batch: Batch) -> Tensor:
    """Turn one row for each local example into one for each example of the global batch, equal on every device."""
    combined = values.new_zeros(batch.global_size, *values.shape[1:])
    combined[list(batch.rows)] = values[: len(batch.rows)]
    if distributed.is_initialized():
        distributed.all_reduce(combined)
    return combined


def gather_in_order(placed: list[tuple[int, Any]]) -> list[Any]:
    """The items of every device, in order of the places that they come with."""
    shares: list[Any] = [placed]
    if distributed.is_initialized():
        shares = [None] * distributed.get_world_size()
        distributed.all_gather_object(shares, placed)
    return [item for _, item in sorted((pair for share in shares for pair in share), key=lambda pair: pair[0])]
