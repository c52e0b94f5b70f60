"""Reading filled sheets, and undoing their blinding with the key."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from datamodules.corpus.delimited import read_table
from datamodules.corpus.records import column_name
from envs.errors import InputError
from errands.study import form
from errands.study.key import Item, Key

_TEXT_SUFFIXES, _WORKBOOK_SUFFIXES = (".csv", ".tsv"), (".xlsx", ".xls", ".ods", ".numbers")
_NEEDED = (form.ITEM, *form.ANSWERS)
_BLANKS = ("", "-", "na", "n/a", "#n/a", "nan", "null")
_TIES = ("tie", "same", "equal")
_NUMBER = re.compile(r"([0-9])(?:[.,]0+)?(?:e\+0+)?")


@dataclass(frozen=True)
class Answer:
    """One filled row, in terms of the runs."""

    place: str
    sheet: int
    task: str
    ratings: dict[str, tuple[int, int]]
    """For each criterion on which both programs were rated: the first run's rating and the second's."""
    preferred: int | None
    """A run. None for a tie or a blank."""
    tie: bool

    @property
    def complete(self) -> bool:
        return len(self.ratings) == len(form.CRITERIA) and (self.tie or self.preferred is not None)


def read_answers(key: Key, paths: Sequence[Path]) -> list[Answer]:
    """The rows that have any answer. Their codes say whose they are, so files may be renamed, sorted and merged."""
    items = {code: (sheet, item) for sheet, rows in enumerate(key.sheets) for code, item in rows.items()}
    answers: dict[str, Answer] = {}
    for path in {file.resolve(): file for given in paths for file in _files(given)}.values():
        for place, row in _rows(path):
            if all(_typed(row[column]) in _BLANKS for column in form.ANSWERS):
                continue
            code = _typed(row[form.ITEM])
            if code not in items:
                problem = f"the item {row[form.ITEM]!r} is not in this study's key" if code else "the row has no item"
                raise InputError(f"{place}: {problem}.")
            if code in answers:
                raise InputError(
                    f"{place}: the item '{code}' is also answered at {answers[code].place}. "
                    "Each rater needs a sheet of their own, and each sheet counts once."
                )
            sheet, item = items[code]
            _require_programs(place, row, key, item)
            answers[code] = _answer(place, row, sheet, item)
    if not answers:
        raise InputError(f"No sheet in {', '.join(map(str, paths))} has any answers yet.")
    return list(answers.values())


def _files(path: Path) -> list[Path]:
    """A folder's sheets, without the hidden files and locks of spreadsheets. A workbook is never skipped unseen."""
    files = [file for file in sorted(path.iterdir()) if file.name[0] not in ".~"] if path.is_dir() else [path]
    for file in files:
        if file.suffix.lower() in _WORKBOOK_SUFFIXES:
            raise InputError(
                f"{file}: cannot read a workbook. Save it as CSV (UTF-8), and keep the workbook elsewhere."
            )
    return [file for file in files if file == path or file.suffix.lower() in _TEXT_SUFFIXES]


def _rows(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    rows = read_table(
        path, lambda cells: len({*map(_column, cells)} & {*form.COLUMNS}), f"{form.ITEM} and {form.PREFERENCE}"
    )
    place, header = next(rows, (str(path), []))
    columns = list(map(_column, header))
    for column in form.COLUMNS:
        if columns.count(column) > 1 or (column in _NEEDED and column not in columns):
            raise InputError(f"{place}: the header needs one column '{column}', and has {columns.count(column)}.")
    for place, cells in rows:
        if list(map(_column, cells)) != columns:  # sheets joined end to end repeat their header
            yield place, dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))


def _typed(cell: str) -> str:
    """Without case, full-width forms, a closing full stop, or the apostrophe that marks a cell as text."""
    return column_name(cell).removeprefix("'").removesuffix(".")


def _column(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", column_name(text)))


def _require_programs(place: str, row: Mapping[str, str], key: Key, item: Item) -> None:
    """Only plain letters and digits are compared, since spreadsheets change line ends, quotes and accents."""
    programs = key.tasks[item.task].programs
    for column, program in zip(form.PROGRAMS, (programs[item.first], programs[1 - item.first]), strict=True):
        if column in row and len({re.sub("[^a-z0-9]", "", text.lower()) for text in (row[column], program)}) > 1:
            raise InputError(
                f"{place}: {column} is not the one that this item was given, so it is unclear what was rated. "
                "Were cells edited, or some columns sorted without the others?"
            )


def _answer(place: str, row: Mapping[str, str], sheet: int, item: Item) -> Answer:
    ratings = {}
    for criterion, columns in form.RATINGS.items():
        one, two = (_number(place, column, row[column], form.SCALE, "a whole number from 1 to 5") for column in columns)
        if one is not None and two is not None:
            ratings[criterion] = (two, one) if item.first else (one, two)
    choice = row[form.PREFERENCE]
    tie = _typed(choice) in _TIES
    choice = re.sub(r"(?i)^program[\s_]*(?=\d)", "", choice)
    side = None if tie else _number(place, form.PREFERENCE, choice, range(1, 3), "1, 2 or tie")
    return Answer(place, sheet, item.task, ratings, None if side is None else (side - 1) ^ item.first, tie)


def _number(place: str, column: str, cell: str, allowed: range, expected: str) -> int | None:
    if _typed(cell) in _BLANKS:
        return None
    if not (match := _NUMBER.fullmatch(_typed(cell))) or int(match[1]) not in allowed:
        raise InputError(f"{place}: {column} is {cell[:40]!r}, and must be {expected}, or empty.")
    return int(match[1])
