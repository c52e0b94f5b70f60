"""What a run changed, and what the character can see, as JSON values."""

from collections.abc import Iterator
from typing import Any

from envs.household.conditions import in_words
from envs.household.graph import NodeSet
from envs.household.state import State


def describe_changes(end: State) -> dict[str, list[str]]:
    """The facts `added` and `removed` since the run's start, by canonical name, and what an open world `assumed`.

    Facts are states ("freezer OPEN") and ON, INSIDE and HOLDS edges ("cup ON table"), but not the character's room.
    Two objects of one class give the same fact twice.
    """
    before = (end.start or end).fork()
    for node, room in end.created[len(before.created) :]:
        before.introduce(node, room)
    for node, state in end.assumed or ():
        before.set(node, state)
    return {
        "added": sorted(_facts_only_in(end, before)),
        "removed": sorted(_facts_only_in(before, end)),
        "assumed": [f"the {end.name(node)} was {in_words(state)}" for node, state in end.assumed or ()],
    }


def observe(s: State) -> dict[str, Any]:
    def names(nodes: NodeSet) -> list[str]:
        return sorted(node.class_name for node in s.members(nodes & ~s.me.bit & ~s.scene.rooms))

    postures = (in_words(state) for state in ("SITTING", "LYING") if s.states[state] & s.me.bit)
    return {
        "room": s.room.class_name,
        "posture": next(postures, "standing"),
        "holding": names(_held(s)),
        "wearing": names(s.on.sources(s.me)),
        "beside": names(s.beside),
        "facing": names(s.gaze),
    }


def _facts_only_in(s: State, other: State) -> Iterator[str]:
    for state, nodes in s.states.items():
        if only_here := nodes & ~other.states[state]:
            yield from (f"{node.class_name} {state}" for node in s.members(only_here))
    for name, ours, theirs in (("ON", s.on, other.on), ("INSIDE", s.inside, other.inside)):
        for source in s.members(ours.edited() | theirs.edited()):
            if only_here := ours.targets(source) & ~theirs.targets(source):
                yield from (f"{source.class_name} {name} {target.class_name}" for target in s.members(only_here))
    yield from (f"character HOLDS {node.class_name}" for node in s.members(_held(s) & ~_held(other)))


def _held(s: State) -> NodeSet:
    return (s.right_hand.bit if s.right_hand else 0) | (s.left_hand.bit if s.left_hand else 0)
