"""The table of actions: what each needs and what it does."""

from dataclasses import dataclass

from envs.household import conditions as c
from envs.household import effects as do
from envs.household.conditions import Condition, can_be, free_hand, held, is_, near, not_shut_in, on_y
from envs.household.effects import Effect, becomes, nothing


@dataclass(frozen=True, slots=True)
class Rule:
    """The first condition that fails gives the reason, unless there is another rule to try."""

    conditions: list[Condition]
    effect: Effect = nothing
    otherwise: "Rule | None" = None
    needs_known: bool = True
    """Whether each object must have been walked to or found earlier in the program."""


SITTING_PLACES = {"couch": 4, "sofa": 4, "bed": 4, "loveseat": 2, "bench": 2, "pianobench": 2}
LYING_PLACES = {"bed": 3, "couch": 2, "sofa": 2, "loveseat": 2, "bathtub": 2}
SQUEEZABLE = (
    *("check", "cleaning_solution", "dish_soap", "food_lemon", "food_peanut_butter", "paper"),
    *("rag", "shampoo", "soap", "sponge", "tooth_paste", "towel"),
)

has_door = can_be("opened or closed", "CAN_OPEN", "desk", "window")
has_switch = can_be("switched on or off", "HAS_SWITCH")
has_plug = can_be("plugged in or out", "HAS_PLUG")
wearable = can_be("worn", "CLOTHES")
pourable = can_be("poured", "POURABLE", "DRINKABLE")
recipient = can_be("poured into", "RECIPIENT", "hands_both", "sponge", "face")
not_running = c.is_not("ON", "the {x} is running: switch it off first", settled_for="HAS_SWITCH")
has_power = c.is_not("PLUGGED_OUT", "the {x} is unplugged", settled_for="HAS_PLUG")

_TABLE = {
    "walk run": Rule([c.standing, c.way_is_clear], do.walk, needs_known=False),
    "find": Rule([near], do.notice, Rule([c.apart_from_me, c.standing, c.way_is_clear], do.walk), needs_known=False),
    "turnto": Rule([], do.turn_to),
    "lookat pointat": Rule([c.faced]),
    "watch": Rule([can_be("watched", "LOOKABLE"), c.in_my_room, c.faced, c.faced_directly_if_down]),
    "sit": Rule([can_be("sat on", "SITTABLE"), near, c.not_yet("SITTING"), c.has_space(SITTING_PLACES)], do.sit),
    "lie": Rule([can_be("lain on", "LIEABLE"), near, c.not_yet("LYING"), c.has_space(LYING_PLACES)], do.lie),
    "standup": Rule([c.down], do.stand_up),
    "sleep wakeup": Rule([c.down]),
    "grab": Rule([can_be("grabbed", "GRABBABLE", "water", "child"), near, not_shut_in, free_hand], do.grab),
    "putback": Rule([held, on_y(near)], do.place_on),
    "putin": Rule([held, on_y(near), on_y(c.accepts)], do.place_in),
    "putobjback": Rule([held, c.origin_in_reach], do.place_at_origin),
    "drop release": Rule([held], do.drop),
    "pour": Rule([pourable, on_y(recipient), held, on_y(near)], do.pour),
    "puton": Rule([wearable, held], do.wear),
    "putoff": Rule([wearable, c.worn], do.take_off),
    "open": Rule([has_door, near, free_hand, is_("CLOSED"), not_running], becomes("OPEN")),
    "close": Rule([has_door, near, is_("OPEN")], becomes("CLOSED")),
    "switchon": Rule([has_switch, near, is_("OFF"), has_power], becomes("ON")),
    "switchoff": Rule([has_switch, near, is_("ON")], becomes("OFF")),
    "plugin": Rule([has_plug, near, free_hand, is_("PLUGGED_OUT")], becomes("PLUGGED_IN")),
    "plugout": Rule([has_plug, near, free_hand, is_("PLUGGED_IN")], becomes("PLUGGED_OUT")),
    "wash rinse scrub": Rule([near], becomes("CLEAN")),
    "wipe": Rule([near, c.holding_something], becomes("CLEAN")),
    "touch": Rule([near, not_shut_in]),
    "push": Rule([near, not_shut_in, free_hand]),
    "pull move": Rule([can_be("moved", "MOVABLE", "button", "chair", "curtain"), near, not_shut_in, free_hand]),
    "squeeze": Rule([can_be("squeezed", "CLOTHES", *SQUEEZABLE), near, free_hand]),
    "type": Rule([can_be("typed on", "HAS_SWITCH", "keyboard"), near]),
    "drink": Rule([can_be("drunk or drunk from", "DRINKABLE", "RECIPIENT"), held]),
    "read": Rule([can_be("read", "READABLE"), held]),
    "eat": Rule([near, c.has_food]),
    "cut": Rule([can_be("cut", "EATABLE"), can_be("cut", "CUTTABLE"), near, free_hand, c.holding_knife]),
    "greet": Rule([can_be("greeted", "PERSON")]),
}

RULES = {action: rule for actions, rule in _TABLE.items() for action in actions.split()}
