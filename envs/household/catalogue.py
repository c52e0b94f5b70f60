"""The classes of object that a program may name, and their other names."""

from collections.abc import Container, Mapping
from pathlib import Path

from envs.commands import object_name
from envs.household.reading import read_json

PROPERTIES_FILE = Path("resources/properties_data.json")
EQUIVALENCE_FILE = Path("resources/class_name_equivalence.json")
UNLISTED_FILE = Path("resources/unlisted_properties.json")
"""Further classes, which programs may name although `names` leaves them out."""

ROOM_ALIASES = {
    "kitchen": "dining_room",
    "living_room": "home_office",
    "entrance_hall": "home_office",
    "kids_bedroom": "bedroom",
}

_Table = dict[str, list[str]]


class Catalogue:
    """`properties` maps each class to its properties, and `aliases` maps other names to the canonical one."""

    def __init__(self, root: Path) -> None:
        listed = read_json(root / PROPERTIES_FILE, _Table)
        unlisted, equivalence = _optional(root / UNLISTED_FILE), _optional(root / EQUIVALENCE_FILE)
        self.properties = {
            object_name(name): frozenset(map(str.upper, properties)) for name, properties in (unlisted | listed).items()
        }
        self.aliases = derive_aliases(equivalence)
        self.names = frozenset(map(object_name, listed)) | frozenset(self.aliases)

    def traits(self, name: str, rooms: Container[str]) -> tuple[str, ...]:
        """The sorted properties of the name's canonical class, or only "ROOM" if it stands for one of the rooms."""
        canonical = self.aliases.get(name, name)
        if name in rooms or canonical in rooms:
            return ("ROOM",)
        return tuple(sorted(self.properties.get(canonical, ())))


def _optional(path: Path) -> _Table:
    return read_json(path, _Table) if path.exists() else {}


def derive_aliases(equivalence: Mapping[str, list[str]]) -> dict[str, str]:
    """Merge entries that share a spelling, and map each spelling to the name that its merged entry goes by."""
    owners: dict[str, str] = {}
    groups: dict[str, list[str]] = {}
    for key, others in equivalence.items():
        name = object_name(key)
        spellings = [object_name(other).replace("_", "") for other in (key, *others)]
        groups[name] = list(spellings)
        for spelling in spellings:
            if spelling not in owners:
                owners[spelling] = name
                continue
            rival = owners[spelling]
            winner, loser = (name, rival) if len(name) < len(rival) and rival != "computer" else (rival, name)
            groups[winner] = list(dict.fromkeys(groups[winner] + groups[loser]))
            owners.update(dict.fromkeys(groups[loser], winner))
    aliases = {spelling: ROOM_ALIASES.get(name, name) for spelling, name in owners.items() if spelling != name}
    return aliases | ROOM_ALIASES
