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


def gather_objects(items: list[Any]) -> list[Any]:
    """The items of every device."""
    if not distributed.is_initialized():
        return items
    shares: list[Any] = [None] * distributed.get_world_size()
    distributed.all_gather_object(shares, items)
    return [item for share in shares for item in share]
