"""A small made-up application that shows what the desktop would, and documents about it."""

from datamodules.help.document import Document
from envs.commands import Command
from envs.desktop.view import GRAMMAR, LOOK, View, Widget
from envs.protocol import World
from envs.stepping import SteppedEnvironment

MENUS = {
    "Edit": ["Find", "Replace", "Track/Record", "Track/Compare"],
    "Insert": ["Image", "Chart", "Field/Date", "Field/Author"],
    "Format": ["Paragraph", "Character", "Columns", "Wrap/Contour"],
    "Tools": ["Spelling", "Sort", "Macros/Organize", "Options"],
}
PATHS = [f"{menu}/{entry}" for menu, entries in MENUS.items() for entry in entries]
BOXES = ("Preview", "Keep ratio", "Match case")


class MockOffice(SteppedEnvironment):
    """Every menu item opens a dialog with a few check boxes and a field."""

    grammar = GRAMMAR

    def reset(self, world):
        self.open, self.dialog = "", None

    def execute(self, command):
        if command == LOOK:
            return None
        if command.arguments[0] not in {widget.id for widget in View.of(self.observe()).widgets}:
            return "it is not on the screen"
        role, _, path = command.arguments[0].partition(":")
        if role == "menu":
            self.open = path.rpartition("/")[0] if self.open.startswith(path) else path
        elif role == "item":
            self.open, self.dialog = "", path.rpartition("/")[2]
        elif role == "button":
            self.dialog = None
        return None

    def observe(self):
        if self.dialog:
            widgets = [Widget(f"check:{box}", "check", box) for box in BOXES]
            widgets += [Widget(f"button:{label}", "button", label) for label in ("OK", "Cancel")]
            widgets += [Widget("text:Width", "text", "Width", accepts=("type",))]
            return View(self.dialog, True, tuple(widgets)).observation()
        nodes = dict.fromkeys("/".join(path.split("/")[:depth]) for path in PATHS for depth in (1, 2, 3))
        shown = [node for node in nodes if self.open.startswith(node.rpartition("/")[0])]
        return View("Mock", False, tuple(map(self.entry, shown))).observation()

    def entry(self, node):
        label = node.rpartition("/")[2]
        if node in PATHS:
            return Widget(f"item:{node}", "item", f"{label}...")
        return Widget(f"menu:{node}", "menu", label, state=self.open.startswith(node))


def click(name):
    return Command("click", (name,))


def document(number, kind):
    path, box = PATHS[number].split("/"), BOXES[number % 3]
    menus = [click(f"menu:{'/'.join(path[:depth])}") for depth in range(1, len(path))]
    high = kind == "high_level"
    steps = {
        "Insert the text that you want to format.": (),
        f"Open the {path[-1]} dialog." if high else f"Choose {' - '.join(path)}.": (
            *menus,
            click(f"item:{PATHS[number]}"),
        ),
        f"Select the {box} box, and enter {number} in the Width field.": (
            click(f"check:{box}"),
            Command("type", ("text:Width", str(number))),
        ),
        "Click OK.": (click("button:OK"),),
    }
    unnamed = tuple(tuple(high and command in menus for command in commands) for commands in steps.values())
    return Document(f"page#{number}", "page", World.of(None), tuple(steps), tuple(steps.values()), unnamed, False)


def documents(split, kind):
    """No document of `val` shares a menu item with one of `train`, and some need submenus that none of those opens."""
    return [document(number, kind) for number in range(len(PATHS)) if (number % 4 == 3) == (split == "val")]
