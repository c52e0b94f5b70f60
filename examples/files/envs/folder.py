"""File management in a temporary folder. Every command really runs, and none can reach outside the folder."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from errands import Command, Grammar, InputError, SteppedEnvironment

FILES = ("budget.xlsx", "invoice.pdf", "letter.docx", "notes.txt", "photo.jpg", "slides.pptx", "song.mp3")
PRESENT = ("documents", "work")
ABSENT = ("archive", "backup", "outbox", "projects")


class Folder(SteppedEnvironment):
    """A world lists what is there at the start, with `/` after a folder: `["notes.txt", "work/"]`."""

    grammar = Grammar({"MakeFolder": 1, "Copy": 2, "Move": 2, "Delete": 1, "Zip": 1, "Empty": 1})
    catalogue = (*FILES, *PRESENT, *ABSENT)

    def __init__(self) -> None:
        self.sandbox: tempfile.TemporaryDirectory[str] | None = None

    def reset(self, world: Any) -> None:
        names = [*FILES, *(f"{folder}/" for folder in PRESENT)] if world is None else world
        if not isinstance(names, list) or not all(str(name).removesuffix("/") in self.catalogue for name in names):
            raise InputError(f"a world is a list of these names: {', '.join(self.catalogue)}")
        self.release()
        self.sandbox = tempfile.TemporaryDirectory()
        self.root = Path(self.sandbox.name)
        for name in names:
            (Path.mkdir if name.endswith("/") else Path.touch)(self.root / name)
        self.start = self.listing()

    def execute(self, command: Command) -> str | None:
        for name in command.arguments:
            if name not in self.catalogue:
                return f"'{name}' is not a name that this environment knows"
        first, *rest = (self.root / name for name in command.arguments)
        if command.action == "makefolder":
            if first.exists():
                return f"{first.name} already exists"
            first.mkdir()
            return None
        wants_file = command.action in ("copy", "move", "delete")
        if wants_file and not first.is_file():
            return f"there is no file {first.name}"
        for folder in rest if wants_file else [first]:
            if not folder.is_dir():
                return f"there is no folder {folder.name}"
        match command.action:
            case "copy":
                shutil.copy(first, rest[0])
            case "move":
                first.replace(rest[0] / first.name)
            case "delete":
                first.unlink()
            case "zip":
                shutil.make_archive(str(first), "zip", first)
            case "empty":
                for file in first.iterdir():
                    file.unlink()
        return None

    def changes(self) -> dict[str, list[str]]:
        now = self.listing()
        return {"added": sorted(now - self.start), "removed": sorted(self.start - now)}

    def opened(self, world: Any) -> Any:
        """What a folder holds is known before any program is written, so nothing needs hiding."""
        return world

    def release(self) -> None:
        if self.sandbox is not None:
            self.sandbox.cleanup()

    def listing(self) -> set[str]:
        return {path.relative_to(self.root).as_posix() for path in self.root.rglob("*")}
