"""From a name and an instance number to a node."""

from functools import lru_cache

from envs.errors import suggest
from envs.household.graph import Node
from envs.household.state import State


class UnknownObject(Exception):
    """No node answers to a name. The message is the reason for the failed command."""


def label(name: str, instance: str) -> str:
    return name if instance == "1" else f"{name} ({instance})"


def resolve(s: State, name: str, instance: str = "1") -> Node:
    """The node that the name stands for from now on, which is created if the scene has none to spare."""
    written = label(name, instance)
    node = s.mentions.get(written)
    if node is None:
        node = _first_mention(s, name, instance)
        s.mentions = {**s.mentions, written: node}
    return node


def identity(s: State, name: str, instance: str) -> tuple[str, str]:
    """The canonical name and the instance number: mentions that share them are one object."""
    return s.catalogue.aliases.get(name, name), instance.partition(".")[0]


def find_room(s: State, name: str) -> Node | None:
    """A scene's own name for a room comes before any alias, so a scene may have both a kitchen and a dining room."""
    rooms = s.scene.room_by_class
    return rooms.get(name) or rooms.get(s.catalogue.aliases.get(name, name))


def _first_mention(s: State, name: str, instance: str) -> Node:
    key = identity(s, name, instance)
    if s.scene.complete and "." in instance:
        node = _numbered(s, name, int(instance.partition(".")[2]))
    elif key[0] == "character":
        return s.me
    elif settled := find_room(s, name) or s.bindings.get(key):
        return settled
    else:
        node = _spare(s, key) or _create(s, name, key)
    s.bindings = {**s.bindings, key: node}
    s.bound |= node.bit
    return node


def _numbered(s: State, name: str, node_id: int) -> Node:
    node, aliases = s.scene.by_id.get(node_id), s.catalogue.aliases
    if node is None:
        raise UnknownObject(f"the graph has no node {node_id}")
    if aliases.get(name, name) != aliases.get(node.class_name, node.class_name):
        raise UnknownObject(f"node {node_id} is of class {node.class_name}, not {name}")
    return node


def _spare(s: State, key: tuple[str, str]) -> Node | None:
    """The first unclaimed scene node of the class: in its stated room, or else anywhere, the start room first."""
    scene, home = s.scene, s.homes.get(key)
    anywhere = scene.by_class.get(key[0], 0) & ~s.bound
    if not anywhere:
        return None
    at_home = anywhere & scene.inside.sources(home or scene.start_room)
    choices = at_home if home or at_home else anywhere
    return scene.lowest(choices) if choices else None


def _create(s: State, name: str, key: tuple[str, str]) -> Node:
    scene, class_name, count = s.scene, key[0], len(s.created)
    properties = s.catalogue.properties.get(class_name)
    if properties is None:
        raise UnknownObject(_unknown(name, s.catalogue.names, tuple(scene.room_by_class)))
    kin = scene.by_class.get(class_name)
    category = scene.lowest(kin).category if kin else "placable_objects"
    node = Node(1 << (len(scene.nodes) + count), scene.first_created_id + count, class_name, category, properties)
    s.introduce(node, s.homes.get(key, scene.start_room))
    return node


@lru_cache(maxsize=4096)
def _unknown(name: str, catalogue: frozenset[str], rooms: tuple[str, ...]) -> str:
    if name in catalogue:
        return f"this scene has no {name}"
    return f"unknown object '{name}'. {suggest(name, [*catalogue, *rooms])}"
