"""A study's key, which says which run wrote each program on the sheets. Raters never see it."""

from pathlib import Path
from typing import Literal

import msgspec

from envs.errors import InputError
from errands.report.tasks import read_versioned

FORMAT = 1
"""The version of `key.json`."""
KEY, SHEETS = "key.json", "sheets"
"""What a study's folder holds."""


class Pair(msgspec.Struct, frozen=True):
    description: str
    programs: tuple[str, str]
    """As the sheets show them, in the order of the runs."""


class Item(msgspec.Struct, frozen=True):
    """One row of one sheet."""

    task: str
    first: Literal[0, 1]
    """The run that wrote program 1."""


class Key(msgspec.Struct):
    format: int
    seed: int
    runs: tuple[str, str]
    run_ids: tuple[str, str]
    tasks: dict[str, Pair]
    """By id."""
    sheets: list[dict[str, Item]]
    """Each sheet's rows, by the code in their first column."""


def read_key(path: Path) -> Key:
    if not path.is_file():
        raise InputError(f"There is no {path}. Name the folder that `errands study export` wrote, or its {KEY}.")
    key = read_versioned(path, Key, FORMAT)
    if unknown := {item.task for sheet in key.sheets for item in sheet.values()} - key.tasks.keys():
        raise InputError(f"{path}: a sheet has the task '{min(unknown)}', which is not among the tasks.")
    return key
