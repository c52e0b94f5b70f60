"""Run folders: what is in them, and reading them without running anything of their author's."""

import json
import math
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
import yaml
from filelock import FileLock, Timeout

from configs.schema import Config
from datamodules.storage import atomic_path, write_text
from envs.errors import InputError
from envs.household.reading import read_bytes, read_json
from envs.plugins import Plugin

FORMAT = 1
"""The version of the folder's layout. Checkpoints carry their own."""

ENVIRONMENT = Path("environment")
"""The household's scenes and catalogue."""
NAMES = ENVIRONMENT / "names.json"
"""For any other environment: the arguments that commands can name."""

_LOCK = ".lock"


class Manifest(msgspec.Struct):
    format: int
    id: str
    """Also the id of the W&B run."""
    digests: dict[str, str]
    """Hashes of the data that the run trains on."""
    text_probe: list[float]
    """What `TextSource.probe` gave."""


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def fresh(cls) -> "RunFolder":
        """A place for a run that was given none."""
        return cls(Path("runs", f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{uuid.uuid4().hex[:4]}").absolute())

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"

    @property
    def best(self) -> Path:
        return self.checkpoints / "best.ckpt"

    @property
    def last(self) -> Path:
        return self.checkpoints / "last.ckpt"

    @property
    def metrics(self) -> Path:
        return self.path / "metrics.csv"

    @property
    def started(self) -> bool:
        return (self.path / "run.json").exists()

    def manifest(self) -> Manifest:
        if not self.started:
            raise InputError(f"{self.path} is not a run folder: it has no run.json.")
        version = read_json(self.path / "run.json", dict).get("format")
        if version != FORMAT:
            raise InputError(f"{self.path} has run format {version}, and this Errands reads {FORMAT}. Upgrade it.")
        return read_json(self.path / "run.json", Manifest)

    def config(self) -> Config:
        """The saved settings, as plain values."""
        self.manifest()
        path = self.path / "config.yaml"
        try:
            return msgspec.yaml.decode(read_bytes(path), type=Config)
        except msgspec.DecodeError as error:
            raise InputError(f"{path}: {error}") from error

    def require_text_model(self, probe: Sequence[float]) -> None:
        trained = self.manifest().text_probe
        if len(probe) != len(trained) or math.dist(probe, trained) > 0.01 * math.hypot(*trained):
            raise InputError(f"text.model gives other word vectors than those that {self.path} was trained with.")

    def require_unused(self) -> None:
        if self.started:
            raise InputError(
                f"{self.path} already holds a run. Continue it with resume=true, or choose another run_dir."
            )
        # A lock with no manifest is what a run leaves if it dies in its first moment.
        if self.path.is_file() or (any(self.path.glob("*")) and not (self.path / _LOCK).exists()):
            raise InputError(f"{self.path} is not an empty folder. Choose another run_dir.")

    def lock(self) -> FileLock:
        """Claim the folder until the lock is released or the process ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / _LOCK)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"Another process is training in {self.path}.") from None
        return lock

    def begin(
        self, config: Config, digests: Mapping[str, str], probe: list[float], files: Mapping[Path, bytes]
    ) -> None:
        """Write what a run needs from the start."""
        write_text(self.path / "config.yaml", to_yaml(replace(config, trust_code=False)))
        if not self.started:
            manifest = Manifest(FORMAT, uuid.uuid4().hex[:12], dict(digests), probe)
            write_json(self.path / "run.json", msgspec.to_builtins(manifest))
        for leftover in self.path.rglob(".*.partial*"):
            if leftover.is_file():
                leftover.unlink()
        for name, content in files.items():
            with atomic_path(self.path / name) as copy:
                copy.write_bytes(content)


def plugin_copy(key: str, plugin: Plugin) -> Path:
    """Where a run folder keeps its copy of the plug-in that a setting names."""
    return Path("plugins", key.removesuffix(".source"), plugin.path.name)


def to_yaml(config: Config) -> str:
    return yaml.safe_dump(asdict(config), sort_keys=False, allow_unicode=True)


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")
