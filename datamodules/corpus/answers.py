"""Another system's programs, read from a file and matched with the tasks that they answer."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from datamodules.corpus.checks import Checks
from datamodules.corpus.records import PREDICTION_NAMES
from datamodules.corpus.rows import Row, read_records, to_row
from datamodules.corpus.splitting import wording
from envs.commands import Grammar, Program
from envs.errors import InputError
from envs.example import Example


class Answer(NamedTuple):
    place: str
    program: Program
    """Lines that are not valid commands are kept."""
    ending: Any
    """As in the predictions that evaluation writes, if the file has it."""


class Answers(NamedTuple):
    by_task: dict[str, Answer]
    """A row with no program is left out."""
    unmatched: list[Row]


def read_answers(path: Path, tasks: Sequence[Example], grammar: Grammar) -> Answers:
    """A row answers the task with its id, or if it has none, the next task with its description."""
    by_id = {task.id: task for task in tasks}
    by_wording: dict[str, deque[Example]] = defaultdict(deque)
    for example in tasks:
        by_wording[wording(example.description)].append(example)
    checks, answers, places = Checks(None, grammar, strict=False), Answers({}, []), dict[str, str]()
    for row, ending in _rows(path):
        task = by_id.get(row.id) or by_id.get(row.id.removesuffix(".0"))  # pandas writes 7.0 in a column with gaps
        if not row.id and (alike := by_wording.get(wording(row.description))):
            task = alike.popleft() if len(alike) > 1 else alike[0]
        if task is None:
            answers.unmatched.append(row)
            continue
        if task.id in places:
            raise InputError(f"{row.place}: the task {task.id!r} already has a program, at {places[task.id]}")
        if row.description and wording(row.description) != wording(task.description):
            raise InputError(
                f"{row.place}: the task {task.id!r} is described as {task.description!r:.100}, not as "
                f"{row.description!r:.100}. Check data and split, or leave out the descriptions."
            )
        places[task.id] = row.place
        if row.program is not None:
            answers.by_task[task.id] = Answer(row.place, checks.program(row), ending)
    return answers


def _rows(path: Path) -> Iterator[tuple[Row, Any]]:
    for record in read_records(path):
        if rival := PREDICTION_NAMES.intersection(record.fields):
            raise InputError(
                f"{record.place}: the programs to score must be named 'program', not '{min(rival)}'. "
                "Rename it, and leave out the experts' programs."
            )
        row = to_row(record)
        if not (row.id or row.description):
            raise InputError(f"{row.place}: a prediction needs the 'id' or the 'description' of its task")
        yield row, record.fields.get("ending")
