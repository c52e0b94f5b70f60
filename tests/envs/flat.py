"""A three-room flat and a shorthand for programs, so that rules can be tested without real data."""

import json

from envs.commands import Command
from envs.protocol import World

PROPERTIES = {
    "apple": "GRABBABLE EATABLE CUTTABLE MOVABLE",
    "bed": "SITTABLE LIEABLE SURFACES",
    "book": "GRABBABLE READABLE",
    "chair": "SITTABLE",
    "cup": "GRABBABLE RECIPIENT POURABLE",
    "door": "CAN_OPEN",
    "face": "BODY_PART",
    "freezer": "CAN_OPEN",
    "friend": "PERSON",
    "keyboard": "",
    "knife": "GRABBABLE",
    "light": "HAS_SWITCH",
    "milk": "GRABBABLE DRINKABLE",
    "oven": "CAN_OPEN HAS_SWITCH",
    "plate": "GRABBABLE SURFACES",
    "shirt": "GRABBABLE CLOTHES",
    "sofa": "SITTABLE LIEABLE",
    "sponge": "GRABBABLE",
    "table": "SURFACES",
    "television": "HAS_SWITCH HAS_PLUG LOOKABLE",
    "water": "DRINKABLE",
}
EQUIVALENCE = {"freezer": ["fridge"], "cup": ["mug", "glass"]}
ROOMS = {1: "dining_room", 2: "home_office", 3: "bedroom"}
THINGS = {
    10: ("character", 1),
    11: ("door", 1),
    12: ("door", 3),
    20: ("freezer", 1),
    21: ("milk", 1),
    22: ("table", 1),
    23: ("cup", 1),
    24: ("chair", 1),
    30: ("sofa", 2),
    31: ("television", 2),
    32: ("light", 2),
    33: ("light", 1),
    40: ("bed", 3),
}
EDGES = [
    *[(11, "BETWEEN", 1), (11, "BETWEEN", 2), (12, "BETWEEN", 2), (12, "BETWEEN", 3)],
    *[(21, "INSIDE", 20), (20, "CLOSE", 21), (23, "ON", 22), (22, "CLOSE", 24), (30, "FACING", 31), (10, "CLOSE", 22)],
]


def graph():
    nodes = [{"id": number, "class_name": name, "category": "Rooms"} for number, name in ROOMS.items()]
    for number, (name, _) in THINGS.items():
        category = "Doors" if name == "door" else "Furniture"
        states = ["OFF"] if name == "television" else []
        properties = PROPERTIES.get(name, "").split()
        nodes.append(
            {"id": number, "class_name": name, "category": category, "properties": properties, "states": states}
        )
    edges = EDGES + [(number, "INSIDE", room) for number, (_, room) in THINGS.items()]
    return {"nodes": nodes, "edges": [{"from_id": a, "relation_type": kind, "to_id": b} for a, kind, b in edges]}


def write_root(root):
    files = {
        "resources/properties_data.json": {name: listed.split() for name, listed in PROPERTIES.items()},
        "resources/class_name_equivalence.json": EQUIVALENCE,
        "scenes/flat.json": graph(),
        "example_graphs/TrimmedTestScene3_graph.json": graph(),
    }
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(json.dumps(content))
    return root


def world(*preconditions):
    return World.of({"scene": "flat", "preconditions": list(preconditions)})


def program(text):
    """Commands from text such as "walk table, putback cup:2 table", where 2 is an instance."""
    commands = []
    for action, *objects in filter(None, map(str.split, text.split(","))):
        names = tuple(name.partition(":")[0] for name in objects)
        instances = tuple(name.partition(":")[2] or "1" for name in objects)
        commands.append(Command(action, names, instances if set(instances) - {"1"} else ()))
    return tuple(commands)
