"""Where an epoch's figures go: a CSV file that survives restarts, and a W&B run that cannot end training."""

import csv
import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from configs.schema import WandbConfig
from datamodules.storage import write_text
from envs.household.reading import decode_lines, read_bytes

log = logging.getLogger("errands")


def logged_rows(path: Path) -> list[dict[str, str]]:
    """The rows of a `MetricsFile`, if there is one. A line with no line end was cut short by a crash."""
    return list(csv.DictReader(decode_lines(read_bytes(path), path)[:-1])) if path.exists() else []


class MetricsFile:
    """One row for each epoch. Opening it drops the rows from `first_epoch` on, which are about to be trained again."""

    def __init__(self, path: Path, columns: Sequence[str], first_epoch: int) -> None:
        self.path = path
        self.columns = columns
        kept = [row for row in logged_rows(path) if int(row["epoch"]) < first_epoch]
        write_text(path, ",".join(columns) + "\n" + "".join(map(self._line, kept)))

    def append(self, row: Mapping[str, Any]) -> None:
        with self.path.open("a", encoding="utf-8", newline="") as file:
            file.write(self._line(row))

    def _line(self, row: Mapping[str, Any]) -> str:
        return ",".join(str(row.get(column, "")) for column in self.columns) + "\n"


class WandbRun:
    """Online if the user has credentials, otherwise offline. It never prompts, and a failure is only a warning."""

    def __init__(self, config: WandbConfig, run_id: str, folder: Path, settings: Mapping[str, Any]) -> None:
        self._run: Any = None
        self.id = (os.environ.get("WANDB_SWEEP_ID") and os.environ.get("WANDB_RUN_ID")) or run_id
        """A sweep's agent chooses the id itself, and W&B then ignores the id, project and entity that it is given."""
        self.place: str | None = None
        """The run's address, or its folder if it is offline."""
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # or W&B would send crash reports even when offline
        mode = os.environ.get("WANDB_MODE", "auto") if config.mode == "auto" else config.mode
        if mode in ("auto", "online"):
            with self._guard("W&B cannot be reached, so it logs offline"):
                import wandb

                if wandb.login(prompt=False, verify=False):
                    self._start("online", config, folder, settings)
                elif mode == "online":
                    log.warning("W&B has no credentials, so it logs offline. Run `wandb login` to log online.")
        if mode != "disabled" and self._run is None:
            with self._guard():
                self._start("offline", config, folder, settings)

    def log(self, row: Mapping[str, Any]) -> None:
        if self._run is not None:
            with self._guard():
                self._run.log(dict(row))

    def log_tables(self, make: Callable[[], Mapping[str, list[list[Any]]]]) -> None:
        """`make` gives tables by name, each with its header first. It is called only if there is a run to take them."""
        if self._run is not None:
            with self._guard("W&B did not get the tables", fatal=False):
                import wandb

                self._run.log({name: wandb.Table(columns=rows[0], data=rows[1:]) for name, rows in make().items()})

    def log_model(self, folder: Path, files: Sequence[Path], metadata: Mapping[str, Any]) -> None:
        """The artifact `model-<id>`, which holds these files under their names within `folder`."""
        if self._run is not None:
            with self._guard("W&B did not get the checkpoint", fatal=False):
                import wandb

                artifact = wandb.Artifact(f"model-{self.id}", type="model", metadata=dict(metadata))
                for file in files:
                    artifact.add_file(str(file), name=file.relative_to(folder).as_posix())
                self._run.log_artifact(artifact, aliases=["latest", "best"])

    def finish(self, succeeded: bool) -> None:
        if self._run is not None:
            with self._guard():
                self._run.finish(exit_code=int(not succeeded))
        self._run = None

    def _start(self, mode: Any, config: WandbConfig, folder: Path, settings: Mapping[str, Any]) -> None:
        import wandb

        self._run = wandb.init(
            mode=mode,
            id=self.id,
            resume="allow" if mode == "online" else None,
            dir=folder,
            project=config.project,
            entity=config.entity,
            name=config.name or folder.name,
            tags=config.tags or None,
            config=dict(settings),
            # The terminal shows users' descriptions, so it is not captured.
            settings=wandb.Settings(console="off", silent=True, save_code=False, init_timeout=30),
        )
        self._run.define_metric("*", step_metric="step")
        self.place = self._run.url if mode == "online" else str(Path(self._run.dir).parent)

    @contextmanager
    def _guard(
        self, consequence: str = "W&B failed, so only metrics.csv is written", fatal: bool = True
    ) -> Iterator[None]:
        """After a fatal failure, nothing more is sent."""
        try:
            yield
        except Exception as error:
            # Only the type is shown: the text of a login error can hold the key.
            log.warning("%s (%s).", consequence, type(error).__name__)
            if fatal:
                self._run = None
