"""CSV and TSV files. The header shows which separator a file has."""

import ast
import csv
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice, product
from pathlib import Path
from typing import Any

import msgspec

from datamodules.corpus.records import COLUMNS, Record, column_name, column_names
from envs.errors import InputError
from envs.household.reading import decode_json, decode_text, read_bytes, split_lines, unfenced

_SEPARATORS = "\t,;|"
_HEADER_WITHIN = 20
"""Lines. Spreadsheets put titles and `sep=;` above the header."""
_STRAIGHT_QUOTES = str.maketrans("\u201c\u201d\u201e\u2018\u2019\u00a0", '"""\'\' ')
_LIST = re.compile(r"""\[\s*(?:["'\u201c\u201e\u2018]|\]\Z)""")


def read_delimited_records(path: Path) -> Iterator[Record]:
    rows = read_table(path, _known_columns, "id, description and program")
    place, header = next(rows, ("", []))
    names = column_names(header, place)
    for place, cells in rows:
        yield Record(place, {name: _value(name, cell, place) for name, cell in zip(names, cells, strict=False) if cell})


def read_table(path: Path, known: Callable[[list[str]], int], expected: str) -> Iterator[tuple[str, list[str]]]:
    """The place and the cells of the header, then of each row that has any text. A row may lack its last cells.

    The header is the line, and the separator the one, for whose cells `known` is highest. If that is 0, the error
    names the `expected` columns. An empty file gives nothing.
    """
    lines = unfenced([line.rstrip() for line in split_lines(decode_text(read_bytes(path), path))])
    if not (filled := list(islice((index for index, line in enumerate(lines) if line), _HEADER_WITHIN))):
        return
    csv.field_size_limit(2**31 - 1)  # a cell may hold a whole graph
    scores = {
        (index, separator): known(next(csv.reader([lines[index]], delimiter=separator, skipinitialspace=True)))
        for index, separator in product(filled, _SEPARATORS)
    }
    start, separator = max(scores, key=scores.__getitem__)
    if not scores[start, separator]:
        raise InputError(
            f"{path}:{start + 1}: expected a header with columns such as {expected}, and found {lines[start][:100]!r}"
        )
    width = 0
    for place, cells in _rows(lines, start, separator, path):
        width = width or max(position for position, name in enumerate(cells, 1) if name)
        if any(cells[width:]):
            raise InputError(
                f"{place}: the row has more cells than the header's {width}. "
                f"Put straight double quotes around a cell that holds {separator!r}."
            )
        yield place, cells


def _known_columns(cells: list[str]) -> int:
    names = set(map(column_name, cells))
    return len(names.intersection(COLUMNS)) if names & {"description", "program"} else 0


def _rows(lines: list[str], start: int, separator: str, path: Path) -> Iterator[tuple[str, list[str]]]:
    """Each row that has any text, with the place of its first line."""
    reader = csv.reader(
        (f"{line}\n" for line in lines[start:]), delimiter=separator, skipinitialspace=True, strict=True
    )
    number = start + 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield f"{path}:{number}", cells
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f'{path}:{number}: a cell that starts with " must end with one, just before the separator, '
            f'and any " inside it must be doubled ({error})'
        ) from error


def _value(name: str, cell: str, place: str) -> Any:
    """Lists and objects are JSON, or as Python prints them, and may have had their quotes curled."""
    if name not in ("world", "preconditions") and not (name == "program" and _LIST.match(cell)):
        return cell
    for text in dict.fromkeys((cell, cell.translate(_STRAIGHT_QUOTES))):
        with suppress(InputError):
            return decode_json(text, place)
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about escapes in its strings
            return decode_json(msgspec.json.encode(ast.literal_eval(text)).decode(), place)
    return cell if name == "program" else decode_json(cell, f"{place}: '{name}' must be JSON")
