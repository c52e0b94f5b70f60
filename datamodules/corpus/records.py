"""A record is what a file says of one example, before anything is made of it. Also the readers of JSON files."""

import unicodedata
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from envs.errors import InputError
from envs.household.reading import decode_json, decode_lines, read_bytes, unfenced

COLUMNS = ("description", "program", "id", "activity", "world", "scene", "preconditions")
PREDICTION_NAMES = frozenset({"prediction", "predictions", "predicted", "predicted_program"})
"""These resemble `preconditions`, but are no misspelling of it."""


class Record(NamedTuple):
    place: str
    """The file and line, to start a message with."""
    fields: dict[str, Any]
    """By `column_name`."""
    command_lines: tuple[int, ...] = ()
    """The line number of each command, if they have lines of their own in the file."""


def column_name(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()


def column_names(written: Iterable[str], place: str) -> tuple[str, ...]:
    """Names other than `COLUMNS` are the user's own notes, unless one looks like a misspelling of an absent column."""
    names, problem = _checked_names(tuple(written))
    if problem:
        raise InputError(f"{place}: {problem}")
    return names


@lru_cache(maxsize=1024)
def _checked_names(written: tuple[str, ...]) -> tuple[tuple[str, ...], str | None]:
    names = tuple(map(column_name, written))
    absent = [column for column in COLUMNS if column not in (*names, "id")]
    for text, name in zip(written, names, strict=True):
        if name in COLUMNS and names.count(name) > 1:
            return names, f"'{name}' is given twice"
        if name not in {*COLUMNS, *PREDICTION_NAMES} and (meant := get_close_matches(name, absent, n=1, cutoff=0.75)):
            return names, f"unknown name {text!r}. Did you mean '{meant[0]}'? If not, rename or remove it."
    return names, None


def read_json_records(path: Path) -> Iterator[Record]:
    """One object on each line, or one array of objects."""
    lines = unfenced(decode_lines(read_bytes(path), path))
    if next(filter(None, lines), "").startswith("["):
        for number, fields in enumerate(decode_json("\n".join(lines), path, list[dict[str, Any]]), 1):
            yield _record(f"{path}: item {number}", fields)
        return
    for number, line in enumerate(lines, 1):
        if line:
            place = f"{path}:{number}"
            yield _record(place, decode_json(line, f"{place}: each line must be one JSON object", dict[str, Any]))


def _record(place: str, fields: dict[str, Any]) -> Record:
    return Record(place, dict(zip(column_names(fields, place), fields.values(), strict=True)))
