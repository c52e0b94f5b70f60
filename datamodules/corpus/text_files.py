"""A folder of VirtualHome program files, alone or in the layout of a release."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from datamodules.corpus.listing import split_commands
from datamodules.corpus.records import Record
from envs.errors import InputError
from envs.household.program_file import read_program_file
from envs.household.reading import read_json
from envs.household.scene import EdgeRecord, Graph, NodeRecord

_WORLDS = {"executable_programs": "init_and_final_graphs", "withoutconds": "initstate"}
"""A release's folders of programs, the preferred one first, and the folder beside each that has their worlds."""


class _TaskGraphs(msgspec.Struct):
    init_graph: Graph


def programs_folder(folder: Path) -> Path:
    """A release has the same tasks in several forms, and only one is read."""
    inside = (base / name for base in (folder, folder / "programs") for name in _WORLDS)
    return next(filter(Path.is_dir, inside), folder)


def program_files(folder: Path) -> tuple[list[str], list[str]]:
    """The relative paths of the text files below a folder and of the other files, in order. None is hidden."""
    found = glob.iglob("**", root_dir=folder, recursive=True)  # noqa: PTH207 (several times faster than rglob)
    names = sorted(name.replace(os.sep, "/") for name in found)
    others = [name for name in names if not name.lower().endswith(".txt") and not (folder / name).is_dir()]
    return [name for name in names if name.lower().endswith(".txt")], others


def program_record(path: Path, name: str) -> Record:
    """A file with one line above its commands has no title."""
    title, description, lines = read_program_file(path)
    fields = {
        "id": name,
        "description": description or title,
        "activity": description and title,
        "program": [line for _, line in lines] or None,
    }
    numbers = tuple([number for number, line in lines for _ in split_commands(line)])
    return Record(f"{path}:{2 if description else 1}", fields, numbers)


def read_folder_records(folder: Path) -> Iterator[Record]:
    """A task's id is its path without the suffix, from the release's folder of programs if it is in one."""
    folder = programs_folder(folder)
    names, _ = program_files(folder)
    if not names:
        raise InputError(f"{folder} has no .txt files. Name a folder of program files, or one CSV, TSV or JSONL file.")
    full = folder.resolve()
    release = next((above for above in (full, *full.parents) if above.name in _WORLDS), None)
    worlds = release and release.with_name(_WORLDS[release.name])
    below = "".join(f"{part}/" for part in full.relative_to(release or full).parts)
    shared: dict[NodeRecord | EdgeRecord, Any] = {}
    for name in names:
        task = below + name[: -len(".txt")]
        record = program_record(folder / name, task)
        if worlds and worlds.is_dir():
            state = worlds / f"{task}.json"
            if worlds.name == "initstate":
                record.fields["preconditions"] = read_json(state, list[Any])
            else:
                record.fields["scene"] = _compact(read_json(state, _TaskGraphs).init_graph, shared)
        yield record


def _compact(graph: Graph, shared: dict[NodeRecord | EdgeRecord, Any]) -> dict[str, Any]:
    """The graph as a JSON value. Tasks share their equal nodes and edges, which makes each about 30 times smaller."""
    return {
        key: [shared.get(part) or shared.setdefault(part, msgspec.to_builtins(part)) for part in parts]
        for key, parts in (("nodes", graph.nodes), ("edges", graph.edges))
    }
