"""What actions do once their conditions hold. Each takes the state and the command's objects, x and y."""

from collections.abc import Callable

from envs.household.graph import Node
from envs.household.state import State

Effect = Callable[[State, Node, Node], None]


def nothing(s: State, x: Node, y: Node) -> None:
    """Many actions leave no trace."""


def becomes(state: str) -> Effect:
    def effect(s: State, x: Node, y: Node) -> None:
        s.set(x, state)

    return effect


def walk(s: State, x: Node, y: Node) -> None:
    """Whatever I carry is recorded in the room that I leave, so its room lags one walk behind mine."""
    left, s.room = s.room, s.room_of(x)
    if (s.inside.involved | s.facing.involved) & s.me.bit:
        s.inside.detach(s.me)
        s.facing.detach(s.me)
    beside = x.bit | s.body_parts | (s.inside.targets(x) & ~s.scene.rooms)
    for carried in (s.right_hand, s.left_hand):
        if carried:
            s.inside.detach(carried)
            s.close.detach(carried)
            s.facing.detach(carried)
            s.inside.add(carried, left)
            beside |= carried.bit
    s.beside = beside | s.on.sources(x) if "SURFACES" in x.properties else beside
    s.gaze = 0
    s.known |= x.bit
    s.has_walked = True


def notice(s: State, x: Node, y: Node) -> None:
    s.beside |= x.bit
    s.gaze = 0
    s.known |= x.bit


def turn_to(s: State, x: Node, y: Node) -> None:
    s.gaze = x.bit


def sit(s: State, x: Node, y: Node) -> None:
    s.set(s.me, "SITTING")
    s.on.add(s.me, x)
    s.gaze |= s.facing.targets(x)


def lie(s: State, x: Node, y: Node) -> None:
    s.set(s.me, "LYING")
    s.on.add(s.me, x)


def stand_up(s: State, x: Node, y: Node) -> None:
    """I still count as being on the seat."""
    s.states["SITTING"] &= ~s.me.bit
    s.states["LYING"] &= ~s.me.bit


def grab(s: State, x: Node, y: Node) -> None:
    if origin := _origin(s, x):
        s.origins = {**s.origins, x: origin}
        s.beside |= origin[0].bit
    s.on.detach(x)
    s.inside.detach(x)
    s.close.detach(x)
    s.inside.add(x, s.room)
    s.beside |= x.bit
    if s.right_hand:
        s.left_hand = x
    else:
        s.right_hand = x


def place_on(s: State, x: Node, y: Node) -> None:
    _place(s, x, y, "ON")


def place_in(s: State, x: Node, y: Node) -> None:
    _place(s, x, y, "INSIDE")


def place_at_origin(s: State, x: Node, y: Node) -> None:
    _place(s, x, *s.origins[x])


def drop(s: State, x: Node, y: Node) -> None:
    _let_go(s, x)
    _forget_origin(s, x)
    s.inside.add(x, s.room)


def pour(s: State, x: Node, y: Node) -> None:
    s.inside.add(x, y)
    if x.class_name == "water":
        _let_go(s, x)


def wear(s: State, x: Node, y: Node) -> None:
    s.on.add(x, s.me)
    _let_go(s, x)


def take_off(s: State, x: Node, y: Node) -> None:
    s.on.remove(x, s.me)


def _origin(s: State, x: Node) -> tuple[Node, str] | None:
    """The first thing, rooms aside, that x is on, else in, else close to."""
    things = ~s.scene.rooms
    if places := s.on.targets(x) & things:
        return s.lowest(places), "ON"
    if places := s.inside.targets(x) & things:
        return s.lowest(places), "INSIDE"
    if places := s.close.targets(x) & things | (s.me.bit if s.beside & x.bit else 0):
        return s.lowest(places), "CLOSE"
    return None


def _place(s: State, x: Node, place: Node, relation: str) -> None:
    _let_go(s, x)
    _forget_origin(s, x)
    s.beside |= place.bit
    s.link(x, place)
    if relation == "ON":
        s.on.add(x, place)
    elif relation == "INSIDE":
        s.inside.add(x, place)


def _let_go(s: State, x: Node) -> None:
    if s.right_hand is x:
        s.right_hand = None
    if s.left_hand is x:
        s.left_hand = None


def _forget_origin(s: State, x: Node) -> None:
    s.origins = s.origins.copy()
    s.origins.pop(x, None)
