"""Scenes and a catalogue for data that brings none: the starter apartment, extended by what the experts do."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from datamodules.corpus.listing import program_lines, split_commands
from datamodules.corpus.rows import Row
from datamodules.storage import cache_dir, write_text
from envs.commands import object_name
from envs.errors import InputError
from envs.household.catalogue import PROPERTIES_FILE, ROOM_ALIASES, UNLISTED_FILE
from envs.household.grammar import GRAMMAR
from envs.household.inference import implied_properties
from envs.household.reading import read_json
from envs.household.scene import NodeList, NodeRecord

STARTER = Path(__file__).parents[1] / "starter"
_APARTMENT = "scenes/apartment.json"


class Scenery:
    """What the `training` rows need to run. The objects of `held_out` rows are known, but not offered to a policy.

    If training rows have full graphs, these give the classes, and the first stands in for the apartment.
    """

    def __init__(self, training: Sequence[Row], held_out: Sequence[Row]) -> None:
        graphs = list(_graphs(training))
        self._classes: dict[str, list[str]] = {} if graphs else read_json(STARTER / PROPERTIES_FILE)
        self.from_graphs = bool(graphs)
        self._scene = graphs[0][0] if graphs else read_json(STARTER / _APARTMENT)
        self._rooms = set(ROOM_ALIASES)
        for nodes in [nodes for _, nodes in graphs] or [msgspec.convert(self._scene, NodeList).nodes]:
            for node in nodes:
                if node.category == "Rooms":
                    self._rooms.add(object_name(node.class_name))
                else:
                    self._classes.setdefault(object_name(node.class_name), list(node.properties))
        implied = self._implied(training)
        self.added = {name: properties for name, properties in implied.items() if name not in self._classes}
        """The objects that the catalogue gains, with their properties."""
        self.extended = {name: more for name, more in implied.items() if more and name in self._classes}
        """The properties that its own objects gain."""
        self.unlisted = {
            name: properties
            for name, properties in self._implied(held_out).items()
            if name not in self._classes and name not in self.added
        }
        """The objects that only held-out programs name."""

    def folder(self) -> Path:
        """A root for the household: the starter corpus if that will do, or else a folder named after its content."""
        if not (self.from_graphs or self.added or self.extended or self.unlisted):
            return STARTER
        classes = {name: [*has, *self.extended.get(name, ())] for name, has in self._classes.items()} | self.added
        nodes = [
            node | {"properties": [*node.get("properties", ()), *self.extended.get(node["class_name"], ())]}
            for node in self._scene["nodes"]
        ]
        files = {
            PROPERTIES_FILE.as_posix(): classes,
            UNLISTED_FILE.as_posix(): self.unlisted,
            "scenes/first_task.json" if self.from_graphs else _APARTMENT: self._scene | {"nodes": nodes},
        }
        texts = {name: json.dumps(content, sort_keys=True) for name, content in files.items()}
        root = cache_dir() / "scenery" / hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:16]
        for name, text in texts.items():
            if not (root / name).exists():
                write_text(root / name, text)
        return root

    def notes(self) -> list[str]:
        base = "the classes in the tasks' graphs" if self.from_graphs else "the starter apartment"
        note = f"With no data.root, the household has {base}."
        if self.added or self.extended:
            note += f" Assumed from the programs: {len(self.added):,} more objects"
            note += f", and more properties for {len(self.extended):,} others." if self.extended else "."
        return [note]

    def _implied(self, rows: Sequence[Row]) -> dict[str, list[str]]:
        """Rows that are malformed add nothing. They are reported when the examples are read."""
        lines: set[str] = set()
        for row in rows:
            with suppress(InputError):
                lines.update(program_lines(row.program or [], row.place))
        commands = {GRAMMAR.read(text) for line in lines for text in split_commands(line)}
        implied = implied_properties(commands, self._classes)
        return {name: properties for name, properties in implied.items() if name not in self._rooms}


def _graphs(rows: Sequence[Row]) -> Iterator[tuple[dict[str, Any], list[NodeRecord]]]:
    for row in rows:
        if isinstance(row.world, dict) and isinstance(graph := row.world.get("scene"), dict):
            with suppress(msgspec.ValidationError):
                yield graph, msgspec.convert(graph, NodeList).nodes
