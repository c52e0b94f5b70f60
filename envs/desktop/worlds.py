"""The applications, their fixtures, and the worlds that name them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from envs.desktop.sandbox import HOME
from envs.errors import InputError, suggest
from envs.protocol import World

FIXTURES = Path(__file__).with_name("fixtures")

# X keycodes.
ESCAPE, TAB, CONTROL, SHIFT, A, F4, PLUS, END, DOWN, MENU = 9, 23, 37, 50, 38, 70, 86, 115, 116, 135

Keys = tuple[tuple[int, ...], ...]

_DESKTOP_FILES = {
    "/etc/accessibility.conf": "accessibility.conf",
    "/etc/fonts/fonts.conf": "fonts.conf",
    f"{HOME}/.config/gtk-3.0/settings.ini": "gtk.ini",
    f"{HOME}/.config/openbox/rc.xml": "openbox.xml",
    f"{HOME}/.config/libreoffice/4/user/registrymodifications.xcu": "registrymodifications.xcu",
}


@dataclass(frozen=True)
class Application:
    packages: tuple[str, ...]
    program: str
    document: str
    selections: dict[str, Keys]
    """The keys that make each selection in the document. The first is the default."""


@dataclass(frozen=True)
class Start:
    """All that a reset needs to know."""

    command: str
    document: str
    keys: Keys

    def files(self) -> dict[str, bytes]:
        """What the sandbox holds at first, by path."""
        names = {**_DESKTOP_FILES, f"{HOME}/{self.document}": self.document}
        return {path: (FIXTURES / name).read_bytes() for path, name in names.items()}


def _office(module: str, document: str, **selections: Keys) -> Application:
    program = "/usr/lib/libreoffice/program/soffice.bin --norestore --nologo --nolockcheck"
    return Application((f"libreoffice-{module}", "libreoffice-gtk3"), program, document, selections)


OFFICE = {
    "writer": _office(
        "writer",
        "report.fodt",
        text=((SHIFT, END),),
        table=((DOWN,),) * 4 + ((SHIFT, DOWN),),
        frame=((SHIFT, F4),),
    ),
    "calc": _office("calc", "harvest.fods", cells=((CONTROL, SHIFT, END),)),
    "impress": _office("impress", "talk.fodp", shape=((TAB,),)),
    "draw": _office("draw", "plan.fodg", shape=((TAB,),), shapes=((CONTROL, A),)),
}
EDITOR = {"pluma": Application(("pluma",), "pluma", "notes.txt", {"nothing": ()})}
"""An application that is small enough for an emulated guest."""


def start_of(world: Any, applications: dict[str, Application]) -> Start:
    """Read a world such as `{"application": "writer", "selection": "table"}`. What it omits takes the first choice."""
    world = {} if world is None else world
    if not isinstance(world, dict) or set(world) - {"application", "selection"}:
        raise InputError(f"A desktop world is an object with an 'application' and a 'selection', not {world!r:.200}")
    application = _choose("application", world, applications)
    keys = _choose("selection", world, application.selections)
    return Start(f"{application.program} {HOME}/{application.document}", application.document, keys)


def _choose(key: str, world: dict[str, Any], choices: dict[str, Any]) -> Any:
    name = world.get(key, next(iter(choices)))
    if not isinstance(name, str) or name not in choices:
        raise InputError(f"The desktop has no {key} {name!r:.100}. {suggest(str(name), choices)}")
    return choices[name]


def world_names(applications: dict[str, Application] = OFFICE) -> list[str]:
    """Each application, then each of its further selections as in `writer.table`."""
    return [
        f"{name}.{selection}" if index else name
        for name, application in applications.items()
        for index, selection in enumerate(application.selections)
    ]


def named_world(name: str, applications: dict[str, Application] = OFFICE) -> World:
    if name not in (names := world_names(applications)):
        raise InputError(f"The desktop has no world '{name}'. {suggest(name, names)}")
    return World.of(dict(zip(("application", "selection"), name.split("."), strict=False)))
