"""Nodes, sets of nodes, and relations that are cheap to copy."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

NodeSet = int
"""One bit per node. Bits are in order of node id, so the lowest bit of a set is its lowest id."""

PAIRS = (("OPEN", "CLOSED"), ("ON", "OFF"), ("CLEAN", "DIRTY"), ("PLUGGED_IN", "PLUGGED_OUT"), ("SITTING", "LYING"))
OPPOSITE = {one: other for pair in PAIRS for one, other in (pair, pair[::-1])}


@dataclass(slots=True, eq=False)
class Node:
    """What never changes about a room, an object or the character."""

    bit: NodeSet = field(repr=False)
    id: int
    class_name: str
    category: str
    properties: frozenset[str]

    def default_states(self) -> Iterator[str]:
        """The states that a task starts with, later ones overriding earlier. Having a switch brings none."""
        yield "CLEAN"
        if "CAN_OPEN" in self.properties:
            yield "CLOSED"
        if "HAS_PLUG" in self.properties:
            yield "PLUGGED_IN"
        if "light" in self.class_name or "lamp" in self.class_name:
            yield "ON"
        if self.category == "Doors":
            yield "OPEN"


class Relation:
    """Directed edges of one kind: a scene's, which all copies share, under a few rewritten rows."""

    __slots__ = ("_detached", "_rewritten", "_rows", "_scene_sources", "_scene_targets", "involved")

    def __init__(self, edges: Iterable[tuple[Node, Node]]) -> None:
        self._scene_targets: dict[Node, NodeSet] = {}
        self._scene_sources: dict[Node, NodeSet] = {}
        self._rows: dict[Node, NodeSet] = {}
        self._rewritten: NodeSet = 0
        self._detached: NodeSet = 0
        self.involved: NodeSet = 0
        """Every node that has an edge, and maybe some that no longer do."""
        for source, target in edges:
            self._scene_targets[source] = self._scene_targets.get(source, 0) | target.bit
            self._scene_sources[target] = self._scene_sources.get(target, 0) | source.bit
            self.involved |= source.bit | target.bit

    def copy(self) -> "Relation":
        twin = object.__new__(Relation)
        twin._scene_targets = self._scene_targets
        twin._scene_sources = self._scene_sources
        twin._rows = self._rows.copy()
        twin._rewritten = self._rewritten
        twin._detached = self._detached
        twin.involved = self.involved
        return twin

    def targets(self, source: Node) -> NodeSet:
        if source in self._rows:
            return self._rows[source]
        row = self._scene_targets.get(source, 0)
        return row & ~self._detached if self._detached else row

    def sources(self, target: Node) -> NodeSet:
        bit = target.bit
        if not self.involved & bit:
            return 0
        found = 0 if self._detached & bit else self._scene_sources.get(target, 0) & ~self._rewritten
        for source, row in self._rows.items():
            if row & bit:
                found |= source.bit
        return found

    def add(self, source: Node, target: Node) -> None:
        self._rows[source] = self.targets(source) | target.bit
        self._rewritten |= source.bit
        self.involved |= source.bit | target.bit

    def remove(self, source: Node, target: Node) -> None:
        self._rows[source] = self.targets(source) & ~target.bit
        self._rewritten |= source.bit

    def detach(self, node: Node) -> None:
        """Remove every edge from the node and to it."""
        bit, rows = node.bit, self._rows
        if not self.involved & bit:
            return
        self.involved ^= bit
        self._rewritten |= bit
        rows[node] = 0
        if node in self._scene_sources:
            self._detached |= bit
        for source, row in rows.items():
            if row & bit:
                rows[source] = row ^ bit

    def edited(self) -> NodeSet:
        """The nodes whose targets may differ from the scene's."""
        edited = self._rewritten
        for node in self._rows:
            if self._detached & node.bit:
                edited |= self._scene_sources[node]
        return edited
