"""The household simulator behind the environment contract."""

import hashlib
import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import msgspec

from envs.commands import Command, Program, object_name
from envs.errors import InputError
from envs.household.catalogue import EQUIVALENCE_FILE, PROPERTIES_FILE, ROOM_ALIASES, UNLISTED_FILE, Catalogue
from envs.household.executor import execute, step
from envs.household.grammar import GRAMMAR
from envs.household.preconditions import Preconditions
from envs.household.reading import read_bytes, read_json
from envs.household.remedies import enablers
from envs.household.reports import describe_changes, observe
from envs.household.scene import Graph, NodeList, Scene
from envs.household.state import State
from envs.household.store import StateStore
from envs.limits import MAX_PROGRAM_COMMANDS
from envs.protocol import Capability, EnvironmentInfo, Verdict, World

RULES_VERSION = 1
"""Raise this whenever a verdict, reason, change or observation might differ, so that stored results are not reused."""

_NUMBERED_SCENE = re.compile(r"TrimmedTestScene([0-9]+)_graph\.json")
_EXECUTABLE = Verdict()


class _WorldRecord(msgspec.Struct, forbid_unknown_fields=True):
    scene: int | str | dict[str, Any] | None
    """None is the first scene."""
    preconditions: list[Any] | None = None
    open: bool = False


class Household:
    """Judges programs in the scenes under `root`.

    It keeps up to `worlds` starting states, and the states after up to `prefixes` recent prefixes so that a search
    pays only for the command that it adds.
    """

    def __init__(self, root: Path, *, worlds: int = 16_384, prefixes: int = 8_192) -> None:
        self.root = Path(root)
        self._catalogue = Catalogue(self.root)
        self._scene_files = _find_scenes(self.root)
        self._scenes: dict[str, Scene] = {}
        self._preconditions = Preconditions(worlds)
        self._worlds = StateStore(worlds)
        self._prefixes = StateStore(prefixes)

    @property
    def scenes(self) -> list[str]:
        """The names by which a world can ask for a scene."""
        return list(self._scene_files)

    @property
    def files(self) -> list[Path]:
        """Every file that it reads, as a path that starts with `root`."""
        resources = [self.root / name for name in (PROPERTIES_FILE, EQUIVALENCE_FILE, UNLISTED_FILE)]
        return [*filter(Path.exists, resources), *self._scene_files.values()]

    @cached_property
    def info(self) -> EnvironmentInfo:
        digest = hashlib.sha256(f"household rules {RULES_VERSION}".encode())
        for path in self.files:
            digest.update(path.relative_to(self.root).as_posix().encode() + hashlib.sha256(read_bytes(path)).digest())
        rooms = {
            object_name(node.class_name)
            for path in self._scene_files.values()
            for node in read_json(path, NodeList).nodes
            if node.category == "Rooms"
        }
        absent_rooms = {alias for alias, room in ROOM_ALIASES.items() if room not in rooms}
        names = tuple(sorted(self._catalogue.names - absent_rooms | rooms))
        traits = {name: self._catalogue.traits(name, rooms) for name in names}
        return EnvironmentInfo("household", digest.hexdigest(), frozenset(Capability), GRAMMAR, names, traits)

    def validate(self, world: World) -> None:
        record = _read_world(world)
        if isinstance(record.scene, dict) or not record.preconditions:
            self.starting_state(world)
        else:  # several times faster than applying them, which counts in a large corpus
            self._preconditions.check(self.starting_state(_bare_world(record.scene)), record.preconditions)

    def open_world(self, world: World) -> World:
        return World.of({"scene": _read_world(world).scene, "open": True})

    def check(
        self,
        world: World,
        prefix: Program,
        candidates: Sequence[Command],
        *,
        changes: bool = False,
        observation: bool = False,
    ) -> list[Verdict]:
        if len(prefix) >= MAX_PROGRAM_COMMANDS:
            raise InputError(f"a program has {len(prefix) + 1:,} commands; the limit is {MAX_PROGRAM_COMMANDS:,}")
        state, failure = self._run(world, prefix)
        if failure:
            if changes or observation:
                state, _ = self._run(world, prefix[: failure[0]])
            return [_report(Verdict(*failure), state, changes, observation)] * len(candidates)
        verdicts = []
        for candidate in candidates:
            after = state.fork()
            reason = step(after, candidate)
            verdict = Verdict(len(prefix), reason) if reason else _EXECUTABLE
            if changes or observation:
                verdict = _report(verdict, state if reason else after, changes, observation)
            verdicts.append(verdict)
        return verdicts

    def enablers(self, world: World, program: Program, index: int) -> list[Command]:
        state, failure = self._run(world, program[:index])
        return [] if failure else enablers(state.fork(), program, index)

    def close(self) -> None:
        """Nothing is held open."""

    def starting_state(self, world: World) -> State:
        """The world before any command. It is shared, so run commands on a fork."""
        state = self._worlds.get(world.key)
        if state is None:
            record = _read_world(world)
            state = State(self._scene(record.scene), self._catalogue, open_world=record.open)
            self._preconditions.apply(state, record.preconditions or [])
            self._worlds.add(world.key, state)
        return state

    def _run(self, world: World, prefix: Program) -> tuple[State, tuple[int, str] | None]:
        """The state after the prefix, which is of no use if there is also a failure."""
        if not prefix:
            return self.starting_state(world), None
        if state := self._prefixes.get((world.key, prefix)):
            return state, None
        parent = self._prefixes.get((world.key, prefix[:-1]))
        done = len(prefix) - 1 if parent else 0
        state = (parent or self.starting_state(world)).fork()
        failure = execute(state, prefix[done:], done)
        if not failure:
            self._prefixes.add((world.key, prefix), state)
        return state, failure

    def _scene(self, scene: int | str | dict[str, Any] | None) -> Scene:
        if isinstance(scene, dict):
            return Scene(_convert(scene, Graph, "the world's graph"), "the world's graph", complete=True)
        name = next(iter(self._scene_files), "") if scene is None else str(scene)
        if name not in self._scenes:
            if name not in self._scene_files:
                scenes = ", ".join(self._scene_files) or "none"
                numbered = name.isdigit() and not any(map(str.isdigit, self._scene_files))
                hint = ". Numbered scenes need VirtualHome's folder as data.root or --root." if numbered else ""
                raise InputError(f"{self.root} has no scene {scene!r}; its scenes: {scenes}{hint}")
            path = self._scene_files[name]
            self._scenes[name] = Scene(read_json(path, Graph), path, complete=False)
        return self._scenes[name]


def _read_world(world: World) -> _WorldRecord:
    """No world at all is the open world of the first scene."""
    record = _WorldRecord(None, open=True) if world.value is None else _convert(world.value, _WorldRecord, "world")
    if record.open and record.preconditions:
        raise InputError("world: an open world has no preconditions")
    return record


@lru_cache(maxsize=256)
def _bare_world(scene: int | str | None) -> World:
    return World.of({"scene": scene})


def _report(verdict: Verdict, state: State, changes: bool, observation: bool) -> Verdict:
    return Verdict(
        verdict.fail_index,
        verdict.reason,
        describe_changes(state) if changes else None,
        observe(state) if observation else None,
    )


def _find_scenes(root: Path) -> dict[str, Path]:
    """Scenes are looked up among the files that exist, so a scene's name never becomes a path."""
    numbered = sorted(root.glob("example_graphs/*"))
    scenes = {match[1]: path for path in numbered if (match := _NUMBERED_SCENE.fullmatch(path.name))}
    return scenes | {path.stem: path for path in sorted(root.glob("scenes/[!.]*.json"))}


def _convert(value: Any, shape: Any, source: str) -> Any:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise InputError(f"{source}: {error}") from error
