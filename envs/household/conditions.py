"""The conditions that actions need.

Each takes the state and the command's objects, x and y, and returns None if it holds or else the reason why not. In a
reason, `{x}` and `{y}` stand for the names that the command used. Remedies look conditions up by identity, so the
functions that make those are cached.
"""

from collections import deque
from collections.abc import Callable, Mapping
from functools import cache

from envs.household.graph import OPPOSITE, Node
from envs.household.state import State

Condition = Callable[[State, Node, Node], str | None]
KINDS: dict[Condition, tuple[str, ...]] = {}
"""For each condition that `can_be` made, the kinds that meet it. The first is a property."""


def in_words(state: str) -> str:
    return state.lower().replace("_", " ")


@cache
def on_y(condition: Condition) -> Condition:
    """The same condition, asked of the second object."""

    def swapped(s: State, x: Node, y: Node) -> str | None:
        reason = condition(s, y, x)
        return reason and reason.replace("{x}", "{y}")

    return swapped


def can_be(done: str, *kinds: str) -> Condition:
    """x has one of the properties (in upper case) or is of one of the classes (in lower case)."""
    allowed, reason = frozenset(kinds), f"the {{x}} cannot be {done}"

    def condition(s: State, x: Node, y: Node) -> str | None:
        return reason if allowed.isdisjoint(x.properties) and x.class_name not in allowed else None

    KINDS[condition] = kinds
    return condition


def is_(state: str) -> Condition:
    opposite = OPPOSITE[state]

    def condition(s: State, x: Node, y: Node) -> str | None:
        s.assume(x, state)
        if s.states[state] & x.bit:
            return None
        if s.states[opposite] & x.bit:
            return f"the {{x}} is already {in_words(opposite)}"
        return f"the {{x}} is neither {in_words(state)} nor {in_words(opposite)}: a precondition has to say which"

    return condition


def is_not(state: str, reason: str, *, settled_for: str) -> Condition:
    """In an open world, this settles the state of objects with the property `settled_for`."""

    def condition(s: State, x: Node, y: Node) -> str | None:
        if settled_for in x.properties:
            s.assume(x, OPPOSITE[state])
        return reason if s.states[state] & x.bit else None

    return condition


def near(s: State, x: Node, y: Node) -> str | None:
    """x is beside me, or is close to or on something that is."""
    beside = s.beside
    if beside & x.bit or beside & (s.close.sources(x) | s.on.targets(x)) or (beside and x is s.me):
        return None
    return "the {x} is out of reach: walk to it first"


def faced(s: State, x: Node, y: Node) -> str | None:
    """I face x, or something that faces it."""
    return None if s.gaze & x.bit or s.gaze & s.facing.sources(x) else "not facing the {x}: turn to it first"


def faced_directly_if_down(s: State, x: Node, y: Node) -> str | None:
    if standing(s, x, y) is None or x.class_name == "computer" or s.gaze & x.bit:
        return None
    return "the {x} is not in view from this seat: turn to it first"


def in_my_room(s: State, x: Node, y: Node) -> str | None:
    return None if s.room_of(x) is s.room else f"the {{x}} is in another room, the {s.name(s.room_of(x))}"


def held(s: State, x: Node, y: Node) -> str | None:
    return None if x is s.right_hand or x is s.left_hand else "not holding the {x}: grab it first"


def free_hand(s: State, x: Node, y: Node) -> str | None:
    return "both hands are full: put something down first" if s.right_hand and s.left_hand else None


def holding_something(s: State, x: Node, y: Node) -> str | None:
    return None if s.right_hand or s.left_hand else "holding nothing to wipe the {x} with"


def holding_knife(s: State, x: Node, y: Node) -> str | None:
    if any(thing and "knife" in thing.class_name for thing in (s.right_hand, s.left_hand)):
        return None
    return "not holding a knife to cut the {x} with"


def not_shut_in(s: State, x: Node, y: Node) -> str | None:
    shut = s.inside.targets(x) & s.states["CLOSED"] & ~s.scene.rooms
    return f"the {s.name(s.lowest(shut))} is closed, and the {{x}} is inside it" if shut else None


def accepts(s: State, x: Node, y: Node) -> str | None:
    if "CAN_OPEN" not in x.properties:
        return None
    s.assume(x, "OPEN")
    return None if s.states["OPEN"] & x.bit else "the {x} is closed"


def origin_in_reach(s: State, x: Node, y: Node) -> str | None:
    """x came from somewhere, which is near and, if x was inside it, accepts it."""
    if x not in s.origins:
        return "the {x} has no place to go back to: put it on something instead"
    place, relation = s.origins[x]
    reason = near(s, place, y) or (accepts(s, place, y) if relation == "INSIDE" else None)
    return reason and "the {x} cannot go back, as " + reason.replace("{x}", s.name(place))


def worn(s: State, x: Node, y: Node) -> str | None:
    return None if s.on.targets(x) & s.me.bit else "not wearing the {x}"


def apart_from_me(s: State, x: Node, y: Node) -> str | None:
    if "BODY_PART" in x.properties or s.on.targets(x) & s.me.bit:
        return "the {x} is on the body and not yet in reach: walk to something first"
    return None


def has_food(s: State, x: Node, y: Node) -> str | None:
    if any("EATABLE" in node.properties for node in s.members(x.bit | s.on.sources(x))):
        return None
    return "the {x} cannot be eaten, and there is no food on it"


def standing(s: State, x: Node, y: Node) -> str | None:
    if s.states["SITTING"] & s.me.bit:
        return "still sitting: stand up first"
    return "still lying down: stand up first" if s.states["LYING"] & s.me.bit else None


def down(s: State, x: Node, y: Node) -> str | None:
    if standing(s, x, y) is None and not s.has_walked:
        s.assume(s.me, "SITTING")
    return "not sitting or lying down" if standing(s, x, y) is None else None


@cache
def not_yet(posture: str) -> Condition:
    def condition(s: State, x: Node, y: Node) -> str | None:
        return f"already {in_words(posture)}" if s.states[posture] & s.me.bit else None

    return condition


def has_space(places: Mapping[str, int]) -> Condition:
    """Fewer things are on x than its class has places, which is one unless listed."""

    def condition(s: State, x: Node, y: Node) -> str | None:
        load = s.on.sources(x)
        if load.bit_count() < places.get(x.class_name, 1):
            return None
        if load == s.me.bit:
            return "the {x} has been used already, and a seat stays taken after standing up"
        return f"there is no space on the {{x}}: it holds {', '.join(s.name(node) for node in s.members(load))}"

    return condition


def way_is_clear(s: State, x: Node, y: Node) -> str | None:
    """No closed door lies between my room and x's, unless x is that door or a door of my room."""
    closed, exits = s.states["CLOSED"] & s.scene.passages, s.scene.exits
    if not closed or any(passage is x for passage, _ in exits[s.room]):
        return None
    goal, seen = s.room_of(x), set()
    routes: deque[tuple[Node, Node | None]] = deque([(s.room, None)])
    while routes:
        room, obstacle = routes.popleft()
        if room is goal:
            if obstacle is None or obstacle is x:
                return None
            return f"the {s.name(obstacle)} on the way to the {{x}} is closed"
        if room not in seen:
            seen.add(room)
            for passage, beyond in exits[room]:
                if passage.bit & closed:
                    routes.append((beyond, obstacle or passage))
                else:
                    routes.appendleft((beyond, obstacle))
    return None
