"""The VirtualHome programs, as divided by a splits file."""

from pathlib import Path
from typing import Any

from datamodules.corpus.checks import Checks
from datamodules.corpus.download import downloaded_root
from datamodules.corpus.protocol import SPLITS
from envs.errors import InputError, suggest
from envs.example import Example
from envs.household.program_file import read_program_file
from envs.household.reading import read_json
from envs.protocol import Environment, World

PACKAGED_SPLITS = Path(__file__).with_name("splits.json")

_Task = tuple[str, int]
"""A task's id and the number of its scene."""


class VirtualHomeCorpus:
    """A task is `programs/withoutconds/<id>.txt`, with its preconditions in `programs/initstate/<id>.json`."""

    def __init__(self, root: Path | None, splits: Path | None) -> None:
        self._splits_file = splits or PACKAGED_SPLITS
        self._tasks = _read_splits(self._splits_file)
        self.splits = tuple(split for split in SPLITS if split in self._tasks)
        self.root = root or downloaded_root()
        for folder in ("programs/withoutconds", "programs/initstate"):
            if not (self.root / folder).is_dir():
                raise InputError(f"data.root: {self.root} is not a VirtualHome folder, as it has no {folder}")

    def size(self, split: str) -> int:
        return len(self._split(split))

    def examples(
        self,
        split: str,
        environment: Environment | None,
        *,
        start: int = 0,
        stop: int | None = None,
        programs: bool = True,
    ) -> list[Example]:
        checks = Checks(environment)
        return [self._example(task, scene, checks, programs) for task, scene in self._split(split)[start:stop]]

    def add_spare_tasks(self, environment: Environment) -> None:
        """Lengthen `train` with each task of no split whose commands are valid and whose description is not held out.

        It gets the first scene in which its expert runs, or the first of all if there is none.
        """
        listed = {task for members in self._tasks.values() for task, _ in members}
        held_out = [
            example for split in set(self.splits) - {"train"} for example in self.examples(split, None, programs=False)
        ]
        taken = {_wording(example.description) for example in held_out}
        scenes, checks = sorted({scene for _, scene in self._split("train")}), Checks(environment)
        folder = self.root / "programs" / "withoutconds"
        for task in sorted(
            {path.relative_to(folder).with_suffix("").as_posix() for path in folder.rglob("*.txt")} - listed
        ):
            try:
                example = self._example(task, scenes[0], checks, programs=True)
            except InputError:
                continue
            if not (example.program and example.world) or _wording(example.description) in taken:
                continue
            *prefix, last = example.program
            worlds = ((scene, World.of(example.world.value | {"scene": scene})) for scene in scenes)
            runs = (scene for scene, world in worlds if environment.check(world, tuple(prefix), [last])[0].executable)
            self._tasks["train"].append((task, next(runs, scenes[0])))

    def _split(self, split: str) -> list[_Task]:
        if split not in self._tasks:
            raise InputError(f"There is no '{split}' split in {self._splits_file}, only {', '.join(self.splits)}")
        return self._tasks[split]

    def _example(self, task: str, scene: int, checks: Checks, programs: bool) -> Example:
        path = self.root / "programs" / "withoutconds" / f"{task}.txt"
        state_path = self.root / "programs" / "initstate" / f"{task}.json"
        title, description, lines = read_program_file(path)
        world = {"scene": scene, "preconditions": read_json(state_path, list[Any])}
        return Example(
            id=task,
            description=checks.description(description, f"{path}:2"),
            program=tuple(checks.command(line, f"{path}:{number}") for number, line in lines) if programs else None,
            world=checks.world(world, f"{state_path}, in scene {scene}"),
            activity=title or None,
        )


def _wording(description: str) -> str:
    return "".join(filter(str.isalnum, description.casefold()))


def _read_splits(path: Path) -> dict[str, list[_Task]]:
    tasks: dict[str, list[_Task]] = read_json(path, dict[str, list[_Task]])
    if not tasks:
        raise InputError(f"{path}: there are no splits")
    training = {task for task, _ in tasks.get("train", ())}
    for split, members in tasks.items():
        if split not in SPLITS:
            raise InputError(f"{path}: unknown split '{split}'. {suggest(split, SPLITS)}")
        seen: set[str] = set()
        for task, _ in members:
            if any(part in ("", ".", "..") for part in task.split("/")) or "\\" in task or not task.isprintable():
                raise InputError(
                    f"{path}: {task!r} is not a task id, which is a plain path below programs/withoutconds"
                )
            if task in seen:
                raise InputError(f"{path}: '{task}' is in {split} twice")
            if split != "train" and task in training:
                raise InputError(f"{path}: '{task}' is in both train and {split}")
            seen.add(task)
    return tasks
