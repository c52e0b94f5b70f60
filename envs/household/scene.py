"""Scenes in VirtualHome's graph format, checked and indexed."""

from collections import defaultdict
from functools import lru_cache
from typing import Literal

import msgspec

from envs.commands import object_name
from envs.errors import InputError
from envs.household.graph import OPPOSITE, Node, NodeSet, Relation
from envs.limits import MAX_SCENE_NODES

FIRST_CREATED_ID = 1000


class NodeRecord(msgspec.Struct, frozen=True, gc=False):
    id: int
    class_name: str
    category: str
    properties: tuple[str, ...] = ()
    states: tuple[str, ...] = ()


class EdgeRecord(msgspec.Struct, frozen=True, gc=False):
    from_id: int
    relation_type: Literal["ON", "INSIDE", "BETWEEN", "CLOSE", "FACING", "HOLDS_RH", "HOLDS_LH"]
    to_id: int


class NodeList(msgspec.Struct):
    nodes: list[NodeRecord]


class Graph(NodeList):
    edges: list[EdgeRecord]


class Scene:
    """The fixed part of a world, shared by every run in it.

    A `complete` graph is a starting state in itself. Any other is an apartment that still needs setting up: its
    objects get their default states, and the character keeps nothing but its room.
    """

    def __init__(self, graph: Graph, source: object, *, complete: bool) -> None:
        self.complete = complete
        try:
            self._index_nodes(graph.nodes)
            self._index_states(graph.nodes)
            self._index_edges(graph.edges)
        except InputError as error:
            raise InputError(f"{source}: {error}") from None

    def lowest(self, nodes: NodeSet) -> Node:
        return self.nodes[(nodes & -nodes).bit_length() - 1]

    def _index_nodes(self, records: list[NodeRecord]) -> None:
        if len(records) > MAX_SCENE_NODES:
            raise InputError(f"{len(records):,} nodes; the limit is {MAX_SCENE_NODES:,}")
        self.by_id: dict[int, Node] = {}
        self.by_class: dict[str, NodeSet] = {}
        self.room_by_class: dict[str, Node] = {}
        self.rooms: NodeSet = 0
        self.body_parts: NodeSet = 0
        for position, record in enumerate(sorted(records, key=lambda record: record.id)):
            if record.id in self.by_id:
                raise InputError(f"two nodes have the id {record.id}")
            name = object_name(record.class_name)
            node = Node(1 << position, record.id, name, record.category, _property_set(record.properties))
            self.by_id[node.id] = node
            self.by_class[name] = self.by_class.get(name, 0) | node.bit
            if node.category == "Rooms":
                self.rooms |= node.bit
                self.room_by_class.setdefault(name, node)
            if "BODY_PART" in node.properties:
                self.body_parts |= node.bit
        self.nodes = list(self.by_id.values())
        characters = self.by_class.get("character", 0) & ~self.rooms
        if characters.bit_count() != 1:
            raise InputError(f"a scene needs one node of class 'character', and this has {characters.bit_count()}")
        self.me = self.lowest(characters)
        self.first_created_id = max(FIRST_CREATED_ID, self.nodes[-1].id + 1)

    def _index_states(self, records: list[NodeRecord]) -> None:
        self.states: dict[str, NodeSet] = dict.fromkeys(OPPOSITE, 0)
        for record in records:
            node = self.by_id[record.id]
            for state in record.states:
                if state not in OPPOSITE:
                    raise InputError(f"node {node.id} has the unknown state '{state}'; states: {', '.join(OPPOSITE)}")
                if self.complete or node is not self.me:
                    self.states[state] |= node.bit
            if not self.complete and node is not self.me:
                for state in node.default_states():
                    self.states[state] |= node.bit
                    self.states[OPPOSITE[state]] &= ~node.bit

    def _index_edges(self, records: list[EdgeRecord]) -> None:
        edges: dict[str, list[tuple[Node, Node]]] = defaultdict(list)
        self.from_me: dict[str, NodeSet] = defaultdict(int)
        """The character's own edges, which a run keeps apart from the rest as most commands rewrite them."""
        for record in records:
            relation = record.relation_type
            try:
                source, target = self.by_id[record.from_id], self.by_id[record.to_id]
            except KeyError as missing:
                raise InputError(f"an edge ({relation}) names node {missing}, which does not exist") from None
            if source is self.me and relation == "INSIDE" and target.bit & self.rooms:
                self.from_me[relation] |= target.bit
            elif source is not self.me and target is not self.me:
                edges[relation].append((source, target))
            elif self.complete and source is self.me and relation not in ("ON", "INSIDE"):
                self.from_me[relation] |= target.bit
            elif self.complete and relation != "CLOSE":
                edges[relation].append((source, target))
        self.on, self.inside = Relation(edges["ON"]), Relation(edges["INSIDE"])
        self.close, self.facing = Relation(edges["CLOSE"]), Relation(edges["FACING"])
        for node in self.nodes:
            places = self.from_me["INSIDE"] if node is self.me else self.inside.targets(node) | node.bit
            if not places & self.rooms:
                raise InputError(f"node {node.id} ({node.class_name}) has no INSIDE edge to a node of category 'Rooms'")
        if self.from_me["HOLDS_RH"].bit_count() > 1 or self.from_me["HOLDS_LH"].bit_count() > 1:
            raise InputError("the character holds two things in one hand")
        self.start_room = self.lowest(self.from_me["INSIDE"])
        self._index_passages(edges["BETWEEN"])

    def _index_passages(self, between: list[tuple[Node, Node]]) -> None:
        sides: dict[Node, list[Node]] = defaultdict(list)
        for passage, room in between:
            if passage.class_name in ("door", "doorjamb") and room.bit & self.rooms:
                sides[passage].append(room)
        self.passages: NodeSet = sum(passage.bit for passage in sides)
        self.exits: dict[Node, list[tuple[Node, Node]]] = defaultdict(list)
        """For each room, its passages and the rooms beyond them."""
        for passage, rooms in sides.items():
            for room in rooms:
                self.exits[room] += [(passage, beyond) for beyond in rooms if beyond is not room]


@lru_cache(maxsize=4096)
def _property_set(properties: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(str.upper, properties))
