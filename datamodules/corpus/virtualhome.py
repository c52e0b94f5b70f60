"""The VirtualHome programs, as divided by a splits file."""

from pathlib import Path
from typing import Any

from datamodules.corpus.checks import Checks
from datamodules.corpus.download import downloaded_root
from datamodules.corpus.protocol import ALL, SPLITS, Corpus
from datamodules.corpus.rows import Row, to_row
from datamodules.corpus.splitting import wording
from datamodules.corpus.text_files import program_record
from envs.errors import InputError, suggest
from envs.household.reading import read_json
from envs.protocol import Environment, World

PACKAGED_SPLITS = Path(__file__).with_name("splits.json")

_Task = tuple[str, int]
"""A task's id and the number of its scene."""


class VirtualHomeCorpus(Corpus):
    """A task is `programs/withoutconds/<id>.txt`, with its preconditions in `programs/initstate/<id>.json`."""

    def __init__(self, root: Path | None, splits: Path | None) -> None:
        self._splits_file = splits or PACKAGED_SPLITS
        self._tasks = _read_splits(self._splits_file)
        self.splits = tuple(split for split in SPLITS if split in self._tasks)
        self._root = root or downloaded_root()
        for folder in ("programs/withoutconds", "programs/initstate"):
            if not (self.root / folder).is_dir():
                raise InputError(f"data.root: {self.root} is not a VirtualHome folder, as it has no {folder}")

    @property
    def root(self) -> Path:
        return self._root

    def size(self, split: str) -> int:
        return len(self._split(split))

    def rows(self, split: str, part: slice = ALL) -> list[Row]:
        return [self._row(task, scene) for task, scene in self._split(split)[part]]

    def add_spare_tasks(self, environment: Environment) -> None:
        """Lengthen `train` with each task of no split whose commands are valid and whose description is not held out.

        It gets the first scene in which its expert runs, or the first of all if there is none.
        """
        listed = {task for members in self._tasks.values() for task, _ in members}
        taken = {wording(row.description) for split in set(self.splits) - {"train"} for row in self.rows(split)}
        scenes, checks = sorted({scene for _, scene in self._split("train")}), Checks(environment)
        folder = self.root / "programs" / "withoutconds"
        for task in sorted(
            {path.relative_to(folder).with_suffix("").as_posix() for path in folder.rglob("*.txt")} - listed
        ):
            try:
                example = checks.example(self._row(task, scenes[0]))
            except InputError:
                continue
            if not (example.program and example.world) or wording(example.description) in taken:
                continue
            *prefix, last = example.program
            worlds = ((scene, World.of(example.world.value | {"scene": scene})) for scene in scenes)
            runs = (scene for scene, world in worlds if environment.check(world, tuple(prefix), [last])[0].executable)
            self._tasks["train"].append((task, next(runs, scenes[0])))

    def _split(self, split: str) -> list[_Task]:
        if split not in self._tasks:
            raise InputError(f"There is no '{split}' split in {self._splits_file}, only {', '.join(self.splits)}")
        return self._tasks[split]

    def _row(self, task: str, scene: int) -> Row:
        state_path = self.root / "programs" / "initstate" / f"{task}.json"
        record = program_record(self.root / "programs" / "withoutconds" / f"{task}.txt", task)
        record.fields.update(scene=scene, preconditions=read_json(state_path, list[Any]))
        return to_row(record)._replace(world_place=f"{state_path}, in scene {scene}")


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
