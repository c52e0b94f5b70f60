"""The state of one run: where everything is, and what the program has named so far."""

from collections.abc import Iterator

from envs.household.catalogue import Catalogue
from envs.household.graph import OPPOSITE, Node, NodeSet
from envs.household.scene import Scene


class State:
    """Commands change a state in place, so `fork` one to keep it.

    The character's room, hands, gaze and closeness are plain fields; all other edges are in the four relations.
    Dictionaries other than `states` are replaced rather than edited, which lets forks share them.
    """

    __slots__ = (
        *("start", "scene", "catalogue", "me", "states", "on", "inside", "close", "facing"),
        *("room", "beside", "gaze", "right_hand", "left_hand", "known", "origins", "has_walked"),
        *("mentions", "bindings", "bound", "homes", "created", "body_parts", "assumed"),
    )

    def __init__(self, scene: Scene, catalogue: Catalogue, *, open_world: bool) -> None:
        self.start: State | None = None
        """The state that this one descends from, if it is a fork."""
        self.scene = scene
        self.catalogue = catalogue
        self.me = scene.me
        self.states = scene.states.copy()
        self.on = scene.on.copy()
        self.inside = scene.inside.copy()
        self.close = scene.close.copy()
        self.facing = scene.facing.copy()

        self.room = scene.start_room
        self.beside: NodeSet = scene.from_me["CLOSE"]
        """Closeness to the character is always mutual."""
        self.gaze: NodeSet = scene.from_me["FACING"]
        self.right_hand = next(self.members(scene.from_me["HOLDS_RH"]), None)
        self.left_hand = next(self.members(scene.from_me["HOLDS_LH"]), None)
        self.known: NodeSet = 0
        """What has been walked to or found."""
        self.origins: dict[Node, tuple[Node, str]] = {}
        """Where each grabbed node was: the other node and the relation to it."""
        self.has_walked = False

        self.mentions: dict[str, Node] = {}
        """Names as they were written: "fridge", or "plate (2)"."""
        self.bindings: dict[tuple[str, str], Node] = {}
        """The same nodes by canonical name and instance number."""
        self.bound: NodeSet = 0
        self.homes: dict[tuple[str, str], Node] = {}
        """The rooms that `location` preconditions give."""
        self.created: tuple[tuple[Node, Node], ...] = ()
        """Nodes that the scene lacked, with the room that each appeared in."""
        self.body_parts = scene.body_parts
        self.assumed: tuple[tuple[Node, str], ...] | None = () if open_world else None
        """The states assumed so far in an open world; None in any other."""

    def fork(self) -> "State":
        twin = object.__new__(State)
        twin.start = self.start or self
        twin.scene = self.scene
        twin.catalogue = self.catalogue
        twin.me = self.me
        twin.states = self.states.copy()
        twin.on = self.on.copy()
        twin.inside = self.inside.copy()
        twin.close = self.close.copy()
        twin.facing = self.facing.copy()
        twin.room = self.room
        twin.beside = self.beside
        twin.gaze = self.gaze
        twin.right_hand = self.right_hand
        twin.left_hand = self.left_hand
        twin.known = self.known
        twin.origins = self.origins
        twin.has_walked = self.has_walked
        twin.mentions = self.mentions
        twin.bindings = self.bindings
        twin.bound = self.bound
        twin.homes = self.homes
        twin.created = self.created
        twin.body_parts = self.body_parts
        twin.assumed = self.assumed
        return twin

    def lowest(self, nodes: NodeSet) -> Node:
        position, fixed = (nodes & -nodes).bit_length() - 1, self.scene.nodes
        return fixed[position] if position < len(fixed) else self.created[position - len(fixed)][0]

    def members(self, nodes: NodeSet) -> Iterator[Node]:
        while nodes:
            node = self.lowest(nodes)
            nodes ^= node.bit
            yield node

    def name(self, node: Node) -> str:
        """What the program or the preconditions call the node, or else its class."""
        return next((name for name, named in reversed(self.mentions.items()) if named is node), node.class_name)

    def room_of(self, node: Node) -> Node:
        scene = self.scene
        if node.bit & scene.rooms:
            return node
        return self.room if node is self.me else scene.lowest(self.inside.targets(node) & scene.rooms)

    def set(self, node: Node, state: str) -> None:
        """Give the node a state, and take away the opposite one."""
        self.states[state] |= node.bit
        self.states[OPPOSITE[state]] &= ~node.bit

    def assume(self, node: Node, state: str) -> None:
        """In an open world, let the node turn out to be in this state, unless its first use has settled that."""
        if self.assumed is None or (node, state) in self.assumed or (node, OPPOSITE[state]) in self.assumed:
            return
        self.assumed += ((node, state),)
        self.set(node, state)

    def link(self, one: Node, other: Node) -> None:
        """Make two nodes close to each other."""
        if one is self.me:
            self.beside |= other.bit
        elif other is self.me:
            self.beside |= one.bit
        else:
            self.close.add(one, other)
            self.close.add(other, one)

    def introduce(self, node: Node, room: Node) -> None:
        """Add a new node to a room, in its default states."""
        self.created += ((node, room),)
        self.inside.add(node, room)
        for state in node.default_states():
            self.set(node, state)
        if "BODY_PART" in node.properties:
            self.body_parts |= node.bit
            if self.has_walked:
                self.beside |= node.bit
