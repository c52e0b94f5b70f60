"""One table as terminal text, Markdown or CSV. Cells stay text in each."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text


def console(stderr: bool = False) -> Console:
    """A console that prints users' text as it is."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def printable(text: str) -> str:
    """The text with a space for each character that would steer a terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe. NaN is an empty cell."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue()


def _csv_cell(cell: Any) -> Any:
    if isinstance(cell, str):
        cell = re.sub("\r\n?", "\n", cell)  # the writer leaves a lone \r unquoted, which would start a new row
        return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@")) else cell
    return "" if isinstance(cell, float) and math.isnan(cell) else cell


def markdown_text(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header."""
    header, *body = ([re.sub(r"[\\|<>\[\]*`]", r"\\\g<0>", " ".join(cell.split())) for cell in row] for row in rows)
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *body))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the header. Outside a terminal, nothing is wrapped."""
    table, output = Table(box=None), console()
    for name in rows[0]:
        table.add_column(Text(printable(name)), overflow="fold")
    for row in rows[1:]:
        table.add_row(*(Text(printable(cell)) for cell in row))
    if not output.is_terminal:
        output.width = 10_000
    output.print(table)
