"""A run's `metrics.csv` as curves."""

import math
from dataclasses import dataclass

from envs.errors import InputError
from errands.runs import RunFolder
from lightning_modules.loggers import logged_rows

Curve = list[tuple[int, float]]
"""Epochs, counted from 1, and their values."""


@dataclass(frozen=True)
class History:
    curves: dict[str, Curve]
    """By column. A column that never has a value is left out."""
    irl_from: int | None
    """The first epoch of the IRL stage."""

    @classmethod
    def of(cls, folder: RunFolder) -> "History":
        curves: dict[str, Curve] = {}
        irl_from = None
        for line, row in enumerate(logged_rows(folder.metrics), 2):
            try:
                epoch, stage = int(row.pop("epoch")) + 1, row.pop("stage")
                values = {column: float(cell) for column, cell in row.items() if cell}
            except (KeyError, TypeError, ValueError) as error:
                raise InputError(f"{folder.metrics}:{line}: this is not a row that training wrote.") from error
            if stage == "irl" and irl_from is None:
                irl_from = epoch
            for column, value in values.items():
                if math.isfinite(value):
                    curves.setdefault(column, []).append((epoch, value))
        return cls(curves, irl_from)

    @property
    def weights(self) -> dict[str, Curve]:
        """By component, without those that are only measured and so stay at 0."""
        return {
            column.removeprefix("weight/"): curve
            for column, curve in self.curves.items()
            if column.startswith("weight/") and any(value for _, value in curve)
        }
