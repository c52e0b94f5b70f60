"""`errands study export`: blind sheets for raters, and their key."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from datamodules.storage import atomic_path, write_text
from envs.commands import Grammar
from envs.errors import InputError
from errands.report.results import Result
from errands.runs import write_json
from errands.study import form
from errands.study.key import FORMAT, KEY, SHEETS, Item, Key, Pair
from errands.tables import csv_text

_CODE_LETTERS = "bcdfghjkmnpqrstvwxz"
"""No digits or vowels, so that no spreadsheet takes a code for a number, a date or a word."""


def pairs_of(first: Result, second: Result) -> dict[str, Pair]:
    """The tasks that both runs have, by id, with all programs spelt alike: how a run spells could give it away."""
    others = {task.key: task for task in second.tasks}
    shared = [(task, others[task.key]) for task in first.tasks if task.key in others]
    if not shared:
        raise InputError(f"{first.label} and {second.label} have predictions for no task in common.")
    lines = {line for both in shared for task in both for line in task.program}
    # Of two spellings of an action, the one with capitals sorts last and so is kept.
    spellings = sorted({line.partition("]")[0].removeprefix("[") for line in lines}, reverse=True)
    grammar = Grammar(dict.fromkeys(spellings, 0))

    def shown(program: Sequence[str]) -> str:
        return "\n".join(grammar.write(grammar.read(line).bare()) for line in program) or "(no commands)"

    return {ours.id: Pair(ours.description, (shown(ours.program), shown(theirs.program))) for ours, theirs in shared}


def draw(first: Result, second: Result, pairs: dict[str, Pair], tasks: int, raters: int, seed: int) -> Key:
    """Every rater gets the same tasks in an order of their own, with each run first in half of the rows."""
    lots = random.Random(seed)
    chosen = {task: pairs[task] for task in lots.sample(sorted(pairs), min(tasks, len(pairs)))}
    run_ids = first.folder.manifest().id, second.folder.manifest().id
    # Another study's sheets must not fit this key, even if it has the same seed.
    codes = _codes(random.Random(msgspec.json.encode([seed, chosen])))
    sheets = []
    for _ in range(raters):
        sides: list[Literal[0, 1]] = [0, 1]
        firsts = lots.sample(sides * ((len(chosen) + 1) // 2), len(chosen))
        rows = zip(lots.sample(list(chosen), len(chosen)), firsts, strict=True)
        sheets.append({next(codes): Item(task, side) for task, side in rows})
    return Key(FORMAT, seed, (first.label, second.label), run_ids, chosen, sheets)


def require_unused(folder: Path) -> None:
    if folder.is_file() or any(folder.glob("*")):
        raise InputError(f"{folder} is not an empty folder, and may hold filled sheets. Choose another --out.")


def write_study(key: Key, folder: Path) -> None:
    """The folder appears whole or not at all. The rename that makes it so fails if there is anything in its place."""
    require_unused(folder)
    with atomic_path(folder.resolve()) as draft:
        write_json(draft / KEY, msgspec.to_builtins(key))
        write_text(draft / SHEETS / "instructions.txt", form.INSTRUCTIONS)
        for number, sheet in enumerate(key.sheets, 1):
            rows = (_row(code, key.tasks[item.task], item.first) for code, item in sheet.items())
            # Excel takes a file for UTF-8 only if it has a byte-order mark.
            write_text(draft / SHEETS / f"sheet-{number}.csv", "\ufeff" + csv_text([form.COLUMNS, *rows]))


def _row(code: str, pair: Pair, first: int) -> list[Any]:
    return [code, pair.description, pair.programs[first], pair.programs[1 - first], *[None] * len(form.ANSWERS)]


def _codes(lots: random.Random) -> Iterator[str]:
    used = set()
    while True:
        if (code := "".join(lots.choices(_CODE_LETTERS, k=8))) not in used:
            used.add(code)
            yield code
