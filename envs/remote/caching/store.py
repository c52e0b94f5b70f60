"""The trees of `envs.cache`, kept in SQLite."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from time import time
from typing import Any, cast

import filelock
import msgspec

from envs.cache import Detail, VerdictCache, graft, recall
from envs.commands import Command, Program
from envs.errors import EnvironmentFailure, InputError
from envs.protocol import EnvironmentInfo, Verdict
from envs.remote import wire
from envs.remote.caching.stats import Counts, Report

FORMAT = 1
_APPLICATION = int.from_bytes(b"ERND")
_EVICTED_AT_ONCE = 256
_RECENT_ENTRIES = 50_000
_SCHEMA = f"""
BEGIN;
CREATE TABLE notes (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE worlds (
    id INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL, key TEXT NOT NULL, used REAL NOT NULL, UNIQUE (fingerprint, key)
);
CREATE INDEX worlds_by_use ON worlds (used);
-- A step from the entry `parent`, which is 0 at the start of a world. A command that succeeds has no outcome.
CREATE TABLE entries (
    id INTEGER PRIMARY KEY, world INTEGER NOT NULL, parent INTEGER NOT NULL, step BLOB NOT NULL, outcome BLOB,
    UNIQUE (world, parent, step)
);
CREATE INDEX entries_by_age ON entries (world);
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_FIND = "SELECT id, outcome FROM entries WHERE world = ? AND parent = ? AND step = ?"
_TOUCH = "UPDATE worlds SET used = ? WHERE fingerprint = ? AND key = ?"
_ADD = "INSERT INTO entries (world, parent, step, outcome) VALUES (?, ?, ?, ?)"
_encode = msgspec.json.encode
_decode_verdict = msgspec.json.Decoder(Verdict).decode


class _Rows:
    """A `Branch` whose steps are the entries with one parent."""

    __slots__ = ("_cursor", "_id", "_world")

    def __init__(self, cursor: sqlite3.Cursor, world: int, id: int = 0) -> None:
        self._cursor, self._world, self._id = cursor, world, id

    def get(self, step: Any) -> "_Rows | Verdict | None":
        row = self._cursor.execute(_FIND, (self._world, self._id, _encode(step))).fetchone()
        return row and (_Rows(self._cursor, self._world, row[0]) if row[1] is None else _decode_verdict(row[1]))

    def setdefault(self, step: Any, outcome: Any) -> "_Rows | Verdict | None":
        if self.get(step) is None:
            stored = _encode(outcome) if type(outcome) is Verdict else None
            self._cursor.execute(_ADD, (self._world, self._id, _encode(step), stored))
        return self.get(step)


class Store:
    """Verdicts by fingerprint, world key and command prefix, in a file of about `max_bytes` at most.

    Past that, the world that was used longest ago loses its newest entries. An entry is always newer than its parent,
    so what stays is still a tree. One process at a time may open a store; any may `read_report`.
    """

    def __init__(self, path: Path, max_bytes: int) -> None:
        self.path, self.max_bytes = path, max_bytes
        self._used: set[tuple[str, str]] = set()
        self._recent = VerdictCache(_RECENT_ENTRIES)
        """Verdicts that were read lately. Details can be of any size, so they stay on disk."""
        with _opening(path), ExitStack() as opened:
            path.parent.mkdir(parents=True, exist_ok=True)
            opened.enter_context(filelock.FileLock(f"{path.resolve()}.lock", timeout=0))
            path.touch(mode=0o600)
            self._database = opened.enter_context(closing(sqlite3.connect(path, isolation_level=None)))
            self._cursor = self._database.cursor()
            if not self._cursor.execute("SELECT count(*) FROM sqlite_schema").fetchone()[0]:
                self._cursor.executescript(_SCHEMA)
            _require_format(self._database, path)
            self._cursor.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            self.counts: Counts = _note(self._database, "counts", Counts) or Counts()
            self.info: EnvironmentInfo | None = _note(self._database, "info", EnvironmentInfo)
            """The environment that it served last."""
            # A transaction is always open, which spares each look-up the file locks.
            self._cursor.execute("BEGIN")
            self.save()
            if path.stat().st_size > 1.1 * max_bytes:
                self._cursor.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE); BEGIN")
            self._opened = opened.pop_all()

    def look_up(
        self, fingerprint: str, world_key: str, prefix: Program, candidates: Sequence[Command], detail: Detail | None
    ) -> list[Verdict | None]:
        query = (fingerprint, world_key, prefix, candidates, detail)
        if not detail and None not in (verdicts := self._recent.look_up(*query)):
            self._used.add((fingerprint, world_key))
            return verdicts
        root = self._root(fingerprint, world_key)
        verdicts = recall(root, prefix, candidates, detail) if root else [None] * len(candidates)
        if not detail and candidates and None not in verdicts:
            self._recent.store(*query, cast(list[Verdict], verdicts))
        return verdicts

    def add(self, fingerprint: str, world_key: str, program: Program, detail: Detail | None, verdict: Verdict) -> None:
        """Call it while `writing`. What is already known is kept."""
        graft(self._planted(fingerprint, world_key), program[:-1], program[-1:], detail, [verdict])

    def answer(self, fingerprint: str, world_key: str, inquiry: wire.Inquiry) -> tuple[Any] | None:
        """The stored answer to an inquiry, in a tuple since it may itself be None."""
        root = self._root(fingerprint, world_key)
        found = root and root.get(inquiry_key(inquiry))
        return (found.observation,) if isinstance(found, Verdict) else None

    def add_answer(self, fingerprint: str, world_key: str, inquiry: wire.Inquiry, answer: Any) -> None:
        self._planted(fingerprint, world_key).setdefault(inquiry_key(inquiry), Verdict(observation=answer))

    def serve(self, info: EnvironmentInfo) -> None:
        with self.writing():
            self._set_note("info", info)
        self.info = info

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All that the block adds is stored, or none of it. After it, a killed process has lost nothing."""
        try:
            yield
            used, self._used = self._used, set()
            self._cursor.executemany(_TOUCH, [(time(), *world) for world in used])
            while _bytes(self._database) > self.max_bytes and self._evict():
                pass
            self._set_note("counts", self.counts)
            self._database.commit()
        except sqlite3.Error as error:
            raise EnvironmentFailure(f"The cache cannot write to {self.path}: {error}") from error
        finally:
            self._database.rollback()
            self._cursor.execute("BEGIN")

    def save(self) -> None:
        """Write the counts, and which worlds were used."""
        with self.writing():
            pass

    def report(self) -> Report:
        return _report(self._database, self.counts)

    def close(self) -> None:
        with self._opened, suppress(EnvironmentFailure):
            self.save()

    def _root(self, fingerprint: str, world_key: str) -> _Rows | None:
        find = "SELECT id FROM worlds WHERE fingerprint = ? AND key = ?"
        if not (row := self._cursor.execute(find, (fingerprint, world_key)).fetchone()):
            return None
        self._used.add((fingerprint, world_key))
        return _Rows(self._cursor, row[0])

    def _planted(self, fingerprint: str, world_key: str) -> _Rows:
        while (root := self._root(fingerprint, world_key)) is None:
            self._cursor.execute("INSERT INTO worlds VALUES (NULL, ?, ?, ?)", (fingerprint, world_key, time()))
        return root

    def _evict(self) -> bool:
        if not (world := self._cursor.execute("SELECT id FROM worlds ORDER BY used LIMIT 1").fetchone()):
            return False
        newest = f"SELECT id FROM entries WHERE world = ? ORDER BY id DESC LIMIT {_EVICTED_AT_ONCE}"
        evicted = self._cursor.execute(f"DELETE FROM entries WHERE id IN ({newest})", world).rowcount
        self.counts.evicted += evicted
        if evicted < _EVICTED_AT_ONCE:
            self._cursor.execute("DELETE FROM worlds WHERE id = ?", world)
        return True

    def _set_note(self, name: str, value: Any) -> None:
        self._cursor.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", (name, _encode(value)))


def inquiry_key(inquiry: wire.Inquiry) -> str:
    """What it asks, apart from its world."""
    return _encode(msgspec.structs.replace(inquiry, id=None, world=None)).decode()


def read_report(path: Path) -> Report:
    """The figures of a store, as of a second ago if a cache has it open."""
    if not path.is_file():
        raise InputError(f"There is no store at {path}.")
    with _opening(path), closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        _require_format(database, path)
        return _report(database, _note(database, "counts", Counts) or Counts())


@contextmanager
def _opening(path: Path) -> Iterator[None]:
    try:
        yield
    except filelock.Timeout as error:
        raise InputError(f"Another cache is using {path}. Connect to that one, or give another store.") from error
    except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
        raise InputError(f"Cannot open the store {path}: {error}") from error


def _require_format(database: sqlite3.Connection, path: Path) -> None:
    application, version = database.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    if application != _APPLICATION:
        raise InputError(f"{path} is a database of some other program, not a store of Errands.")
    if version != FORMAT:
        raise InputError(f"The store {path} has format {version}, and this release of Errands reads format {FORMAT}.")


def _note(database: sqlite3.Connection, name: str, shape: Any) -> Any:
    row = database.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
    return row and msgspec.json.decode(row[0], type=shape)


def _bytes(database: sqlite3.Connection) -> int:
    names = ("page_count", "freelist_count", "page_size")
    pages, free, size = (database.execute(f"PRAGMA {name}").fetchone()[0] for name in names)
    return (pages - free) * size


def _report(database: sqlite3.Connection, counts: Counts) -> Report:
    return Report(counts, database.execute("SELECT count(*) FROM entries").fetchone()[0], _bytes(database))
