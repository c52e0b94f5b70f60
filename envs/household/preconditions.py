"""What a task says about its world before the first command."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from envs.commands import object_name
from envs.errors import InputError
from envs.household.graph import Node
from envs.household.naming import UnknownObject, find_room, identity, resolve
from envs.household.state import State
from envs.limits import MAX_SCENE_NODES

_STATES = {
    "is_on": "ON",
    "is_off": "OFF",
    "open": "OPEN",
    "closed": "CLOSED",
    "plugged": "PLUGGED_IN",
    "unplugged": "PLUGGED_OUT",
    "clean": "CLEAN",
    "dirty": "DIRTY",
}
_POSTURES = {"sitting": "SITTING", "lying": "LYING"}
_ARITIES = dict.fromkeys([*_STATES, *_POSTURES, "free"], 1) | dict.fromkeys(["location", "inside", "in", "atreach"], 2)
_FORMS = {1: '["name", 1]', 2: '[["name", 1], ["name", 1]]'}
_SEATS = {"couch", "sofa", "loveseat", "bed", "chair", "toilet", "bench", "pianobench", "bathtub"}
_INSTANCE = re.compile(r"([0-9]{1,9})(\.[0-9]{1,9})?")


class _Entry(NamedTuple):
    key: str
    objects: list[tuple[str, str]]
    room: str | None = None
    """Where a `location` puts its object."""


class Preconditions:
    """Remembers how it read up to `capacity` entries, since tasks share most of theirs."""

    def __init__(self, capacity: int) -> None:
        self._read = lru_cache(maxsize=capacity)(_read)

    def apply(self, s: State, preconditions: list[Any]) -> None:
        """Keys with no effect still claim their objects. An entry that names an unknown object does nothing more."""
        entries = self.check(s, preconditions)
        s.homes = {identity(s, *objects[0]): _room(s, room) for _, objects, room in entries if room is not None}
        for key, objects, _ in entries:
            with suppress(UnknownObject):
                nodes = [resolve(s, name, instance) for name, instance in objects]
                _apply(s, key, nodes[0], nodes[-1])

    def check(self, s: State, preconditions: list[Any]) -> list[_Entry]:
        """Raise `InputError` unless they could all be applied. The state is left as it is."""
        if len(preconditions) > MAX_SCENE_NODES:
            raise InputError(f"{len(preconditions):,} preconditions; the limit is {MAX_SCENE_NODES:,}")
        entries = []
        for number, written in enumerate(map(msgspec.json.encode, preconditions), 1):
            try:
                entries.append(entry := self._read(written))
                if entry.room is not None:
                    _room(s, entry.room)
            except InputError as error:
                raise InputError(f"precondition {number} ({written.decode():.120}): {error}") from None
        return entries


def _read(encoded: bytes) -> _Entry:
    written = msgspec.json.decode(encoded)
    if not isinstance(written, dict) or len(written) != 1:
        raise InputError('expected one key and its objects, such as {"is_off": ["television", 1]}')
    [(key, value)] = written.items()
    key = key.lower()
    pairs = value if isinstance(value, list) and value and isinstance(value[0], list) else [value]
    arity = _ARITIES.get(key, min(len(pairs), 2))
    objects = [pair for pair in map(_read_object, pairs) if pair]
    if not len(objects) == len(pairs) == arity:
        raise InputError(f"'{key}' takes {_FORMS[arity]}")
    return _Entry(key, objects[:1], objects[1][0]) if key == "location" else _Entry(key, objects)


def _read_object(pair: Any) -> tuple[str, str] | None:
    match pair:
        case [str(name), int(number) | str(number)] if instance := _INSTANCE.fullmatch(str(number).strip()):
            return object_name(name), f"{int(instance[1])}{instance[2] or ''}"
    return None


def _room(s: State, name: str) -> Node:
    room = find_room(s, name)
    if room is None:
        raise InputError(f"the scene has no room '{name}'; its rooms: {', '.join(sorted(s.scene.room_by_class))}")
    return room


def _apply(s: State, key: str, a: Node, b: Node) -> None:
    if key == "atreach":
        s.link(a, b)
    elif key == "in":
        s.on.add(a, b)
    elif key == "inside" and a is s.me and b.bit & s.scene.rooms:
        s.room = s.lowest(s.room.bit | b.bit)
    elif key == "inside":
        s.inside.add(a, b)
    elif key in _STATES and not (key == "closed" and a.category == "Doors"):
        s.set(a, _STATES[key])
    elif key in _POSTURES:
        s.states[_POSTURES[key]] |= a.bit
    elif key == "free" and a.class_name in _SEATS:
        _clear_seat(s, a)


def _clear_seat(s: State, seat: Node) -> None:
    for occupant in s.members(s.on.sources(seat)):
        for relation in (s.on, s.inside, s.close, s.facing):
            relation.remove(occupant, seat)
            relation.remove(seat, occupant)
        if occupant is s.me:
            s.beside &= ~seat.bit
            s.gaze &= ~seat.bit
