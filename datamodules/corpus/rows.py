"""Rows: the examples of any file in one form, with their text and worlds not yet checked."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from datamodules.corpus.bulk import in_bulk
from datamodules.corpus.delimited import read_delimited_records
from datamodules.corpus.records import Record, read_json_records
from datamodules.corpus.text_files import read_folder_records
from envs.errors import InputError

_READERS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), read_delimited_records),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), read_json_records),
}
_SCENE_NUMBER = re.compile(r"([0-9]{1,9})(?:\.0)?")  # pandas writes 3.0 in a column with gaps


class Row(NamedTuple):
    place: str
    id: str
    """Empty if the file gives none."""
    description: str
    program: Any
    """As written, or None if there is none."""
    world: Any
    activity: str | None
    command_lines: tuple[int, ...] = ()
    world_place: str | None = None
    """Where the world is, if that is not `place`."""

    def command_place(self, step: int) -> str:
        """Where the command with this number, from 1, is."""
        if self.command_lines:
            return f"{self.place.rpartition(':')[0]}:{self.command_lines[step - 1]}"
        return f"{self.place}: command {step}"


def read_records(path: Path) -> Iterator[Record]:
    if path.is_dir():
        return read_folder_records(path)
    if not path.exists():
        raise InputError(f"There is no file or folder {path}")
    if path.suffix.lower() not in _READERS:
        raise InputError(f"{path}: cannot read this kind of file. Save it as .csv, .tsv or .jsonl, in UTF-8.")
    return _READERS[path.suffix.lower()](path)


@in_bulk()
def read_rows(path: Path, split: str, scene: str | None = None) -> list[Row]:
    """Every row of a file or folder. One with no id is named after the split and its position."""
    rows: dict[str, Row] = {}
    for position, record in enumerate(read_records(path), 1):
        row = to_row(record, scene)
        row = row if row.id else row._replace(id=f"{split}-{position}")
        if (first := rows.setdefault(row.id, row)) is not row:
            raise InputError(f"{row.place}: the id {row.id!r} is already used at {first.place}")
    return list(rows.values())


def to_row(record: Record, scene: str | None = None) -> Row:
    """`scene` stands in if the record gives no scene or world."""
    program = record.fields.get("program")
    return Row(
        place=record.place,
        id=_text(record, "id", int),
        description=_text(record, "description"),
        program=None if isinstance(program, str) and not program.strip() else program,
        world=_world(record, scene),
        activity=_text(record, "activity", int) or None,
        command_lines=record.command_lines,
    )


def _text(record: Record, name: str, *also: type) -> str:
    value = record.fields.get(name)
    if isinstance(value, float) and value.is_integer() and int in also:
        value = int(value)
    if value is not None and type(value) not in (str, *also):
        raise InputError(f"{record.place}: '{name}' must be text, not {value!r:.60}")
    return "" if value is None else normalize("NFC", str(value)).strip()


def _world(record: Record, default_scene: str | None) -> Any:
    """`scene` and `preconditions` are short for a world of the household, which is open if there are none."""
    world, scene, preconditions = map(record.fields.get, ("world", "scene", "preconditions"))
    scene = None if scene == "" else scene
    if world is not None:
        if scene is not None or preconditions is not None:
            raise InputError(f"{record.place}: give either 'world', or 'scene' and 'preconditions'")
        return world
    scene = default_scene if scene is None else scene
    if isinstance(scene, str | float):
        scene = normalize("NFC", str(scene)).strip()
        scene = int(number[1]) if (number := _SCENE_NUMBER.fullmatch(scene)) else scene
    if preconditions is not None:
        return {"scene": scene, "preconditions": preconditions}
    return None if scene is None else {"scene": scene, "open": True}
