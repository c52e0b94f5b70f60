"""The steps that people leave unsaid, by the condition that each one meets."""

from collections.abc import Callable

from envs.commands import Command, Program
from envs.household import conditions as c
from envs.household import effects as do
from envs.household.conditions import Condition, on_y
from envs.household.gap import Gap, command_on, mentions
from envs.household.grammar import GRAMMAR
from envs.household.graph import NodeSet
from envs.household.naming import UnknownObject, identity, resolve
from envs.household.rules import RULES
from envs.household.state import State

_STAND_UP = Command("standup")
_WIPERS = ("sponge", "rag", "towel", "napkin", "mop")


def enablers(s: State, program: Program, index: int) -> list[Command]:
    """Steps towards what `program[index]` lacks in the state before it, which is of no further use afterwards.

    There are none if it lacks anything that has no remedy, as when its object is already as it would make it.
    """
    command = program[index]
    if command.action not in RULES or GRAMMAR.problem(command):
        return []
    try:
        objects = [resolve(s, *mention) for mention in mentions(command)] or [s.me]
    except UnknownObject:
        return []
    gap, rule = Gap(s, program, index, objects[0], objects[-1]), RULES[command.action]
    unmet = {condition for condition in (rule.otherwise or rule).conditions if condition(s, gap.x, gap.y)}
    if not unmet <= _REMEDIES.keys():
        return []
    steps = [step for condition, remedy in _REMEDIES.items() if condition in unmet for step in remedy(gap)]
    if rule.needs_known and command.arguments:
        steps += [step for node in objects if not s.known & node.bit for step in gap.step("find", node)]
    return list(dict.fromkeys(steps))


def _pick_up(gap: Gap) -> list[Command]:
    """Grab x, unless the program has put it down and this command would only do so again."""
    effect = RULES[gap.program[gap.index].action].effect
    for earlier in reversed(gap.program[: gap.index]):
        rule, objects = RULES[earlier.action], gap.objects(earlier)
        if c.held in rule.conditions and rule.effect is not do.nothing and objects[0] is gap.x:
            if effect in (do.drop, do.place_at_origin) or (effect is rule.effect and objects[-1] is gap.y):
                return []
            break
    return gap.step("grab", gap.x)


def _pick_up_named(gap: Gap, *kinds: str) -> list[Command]:
    """Grab the first tool of one of these kinds that the program names."""
    for mention in gap.named():
        if not set(kinds).isdisjoint(identity(gap.s, *mention)[0].split("_")):
            return [command_on("grab", mention)]
    return []


def _open_closed(gap: Gap, nodes: NodeSet) -> list[Command]:
    s = gap.s
    return [step for node in s.members(nodes & s.states["CLOSED"] & ~s.scene.rooms) for step in gap.step("open", node)]


def _reach_origin(gap: Gap) -> list[Command]:
    if gap.x not in gap.s.origins:
        return []
    place, relation = gap.s.origins[gap.x]
    if relation == "INSIDE" and c.accepts(gap.s, place, place):
        return gap.step("open", place)
    return gap.step("find", place)


def _change_seat(gap: Gap) -> list[Command]:
    """Stand up, if that is to leave another seat than x."""
    seats = gap.s.on.targets(gap.s.me)
    return [_STAND_UP] if seats and not seats & gap.x.bit else []


# In the order that a person would take them: fetch, open, go there, turn to it.
_REMEDIES: dict[Condition, Callable[[Gap], list[Command]]] = {
    c.standing: lambda gap: [_STAND_UP],
    c.not_yet("SITTING"): _change_seat,
    c.not_yet("LYING"): _change_seat,
    c.held: _pick_up,
    c.holding_knife: lambda gap: _pick_up_named(gap, "knife") or [Command("grab", ("knife",))],
    c.holding_something: lambda gap: _pick_up_named(gap, *_WIPERS),
    c.way_is_clear: lambda gap: _open_closed(gap, gap.s.scene.passages),
    c.not_shut_in: lambda gap: _open_closed(gap, gap.s.inside.targets(gap.x)),
    on_y(c.accepts): lambda gap: gap.step("open", gap.y),
    c.origin_in_reach: _reach_origin,
    c.near: lambda gap: gap.step("find", gap.x),
    on_y(c.near): lambda gap: gap.step("find", gap.y),
    c.in_my_room: lambda gap: gap.step("find", gap.x) + gap.step("walk", gap.x),
    c.apart_from_me: lambda gap: gap.step("walk", gap.s.room) + gap.step("walk", gap.x),
    c.faced: lambda gap: gap.step("turnto", gap.x),
    c.faced_directly_if_down: lambda gap: gap.step("turnto", gap.x),
}
