"""What a search returns."""

from enum import StrEnum
from typing import NamedTuple

from envs.commands import Program


class Ending(StrEnum):
    """Why a program stops where it does."""

    END = "end"
    LIMIT = "limit"
    DEAD_END = "dead_end"
    """Under a constraint: nothing that the policy proposed could run, or the budget of checks was spent."""


class Prediction(NamedTuple):
    program: Program
    ending: Ending
    score: float | None = None
    """What candidates were ranked by: log-probability per step, or for consensus the mean LCS with the samples."""
