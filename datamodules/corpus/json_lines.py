"""A folder of `train.jsonl`, `val.jsonl` and `test.jsonl`: the starter corpus, or a user's own data."""

from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from datamodules.corpus.checks import Checks
from datamodules.corpus.protocol import SPLITS
from envs.commands import Program
from envs.errors import InputError
from envs.example import Example
from envs.household.reading import decode_json, decode_lines, read_bytes
from envs.limits import MAX_PROGRAM_COMMANDS
from envs.protocol import Environment

STARTER = Path(__file__).parents[1] / "starter"


class _Row(msgspec.Struct):
    description: str
    id: str | int | None = None
    activity: str | None = None
    program: Any = None
    world: Any = None


class JsonLinesCorpus:
    """A folder with no `resources` of its own uses the starter apartment."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder or STARTER
        self.root = self._folder if (self._folder / "resources").is_dir() else STARTER
        self.splits = tuple(split for split in SPLITS if self._path(split).exists())
        if not self.splits:
            raise InputError(
                f"{self._folder} has no train.jsonl, val.jsonl or test.jsonl. For VirtualHome, use data=virtualhome."
            )

    def size(self, split: str) -> int:
        return len(self._lines(split))

    def examples(
        self,
        split: str,
        environment: Environment | None,
        *,
        start: int = 0,
        stop: int | None = None,
        programs: bool = True,
    ) -> list[Example]:
        path, checks = str(self._path(split)), Checks(environment)
        lines = self._lines(split)
        wanted = range(len(lines))[start:stop]
        first_use: dict[str, int] = {}
        examples = []
        # Rows before the slice are decoded too, so that no two slices of a file share an id.
        for index, (number, line) in enumerate(lines[: wanted.stop]):
            where = f"{path}:{number}"
            row = _decode(line, where)
            name = f"{split}-{index + 1}" if row.id in (None, "") else str(row.id)
            if first_use.setdefault(name, number) != number:
                raise InputError(f"{where}: the id '{name}' is already used on line {first_use[name]}")
            if index in wanted:
                examples.append(
                    Example(
                        id=name,
                        description=checks.description(row.description, where),
                        program=_program(row.program, checks, where) if programs and row.program is not None else None,
                        world=None if row.world is None else checks.world(row.world, where),
                        activity=row.activity,
                    )
                )
        return examples

    def _path(self, split: str) -> Path:
        return self._folder / f"{split}.jsonl"

    def _lines(self, split: str) -> list[tuple[int, str]]:
        path = self._path(split)
        if split not in self.splits:
            raise InputError(f"There is no '{split}' split in {self._folder}, only {', '.join(self.splits)}")
        return [(number, line) for number, line in enumerate(decode_lines(read_bytes(path), path), 1) if line]


def _decode(line: str, where: str) -> _Row:
    fields = decode_json(line, f"{where}: each line must be one JSON object", dict[str, Any])
    for key in fields:
        if meant := _misspelling_of(key):
            raise InputError(f"{where}: unknown key '{key}'. Did you mean '{meant}'?")
    try:
        return msgspec.convert(fields, _Row)
    except msgspec.ValidationError as error:
        raise InputError(f"{where}: {error}") from error


@lru_cache(maxsize=1024)
def _misspelling_of(key: str) -> str | None:
    """Other unknown keys are the user's own notes, and are ignored."""
    if key in _Row.__struct_fields__:
        return None
    return next(iter(get_close_matches(key.strip().lower(), _Row.__struct_fields__, n=1, cutoff=0.8)), None)


def _program(lines: Any, checks: Checks, where: str) -> Program:
    if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
        raise InputError(f"{where}: 'program' must be a list of strings, one for each command")
    if len(lines) > MAX_PROGRAM_COMMANDS:
        raise InputError(f"{where}: the program has {len(lines):,} commands; the limit is {MAX_PROGRAM_COMMANDS:,}")
    return tuple(checks.command(line, f"{where}: command {step}") for step, line in enumerate(lines, 1))
