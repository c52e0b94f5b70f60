"""Loading a user's `path/file.py:name`."""

import hashlib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from envs.errors import ErrandsError, InputError, suggest

_PRIVATE = "_errands_plugin_"


class Plugin(NamedTuple):
    path: Path
    name: str

    @classmethod
    def named(cls, text: str | None) -> "Plugin | None":
        """None unless the text has the form `file.py:name`."""
        path, _, name = (text or "").rpartition(":")
        return cls(Path(path).expanduser().absolute(), name) if path.endswith(".py") and name.isidentifier() else None

    def __str__(self) -> str:
        return f"{self.path}:{self.name}"

    def source(self) -> bytes:
        try:
            return self.path.read_bytes()
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from error

    def load(self) -> Any:
        """Run the file once, under a private module name. Bytecode beside it is never read."""
        source = self.source()
        private = _PRIVATE + hashlib.sha256(bytes(self.path) + source).hexdigest()[:16]
        if private not in sys.modules:
            module = sys.modules[private] = ModuleType(private)
            module.__file__ = str(self.path)
            try:
                exec(compile(source, self.path, "exec", dont_inherit=True), vars(module))
            except Exception as error:
                del sys.modules[private]
                raise InputError(f"Loading {self.path} raised {explain(error)}") from error
        names = vars(sys.modules[private])
        if self.name not in names:
            public = [name for name in names if not name.startswith("_")]
            raise InputError(f"{self.path} defines no '{self.name}'. {suggest(self.name, public)}")
        return names[self.name]


def explain(error: Exception) -> str:
    """The error, with the last line of a plug-in that it passed through."""
    places = [
        f" ({frame.f_code.co_filename}:{line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith(_PRIVATE)
    ]
    return f"{type(error).__name__}: {error}{''.join(places[-1:])}"


@contextmanager
def blaming(who: str, kind: type[ErrandsError] = ErrandsError) -> Iterator[None]:
    """Turn what a user's code raises into one message. Errands' own errors already are one."""
    try:
        yield
    except ErrandsError:
        raise
    except Exception as error:
        raise kind(f"{who} raised {explain(error)}") from error
