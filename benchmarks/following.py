"""Print the help-following table: `python -m benchmarks.following`. It resumes, and its first run is the cold one."""

import contextlib
import io
import json
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import errands
from benchmarks.processes import run_python
from datamodules.help.corpus import KINDS, documents
from envs.commands import Command
from errands.following import following_module
from errands.runs import RunFolder
from errands.settings import training_settings
from errands.tables import markdown_text
from lightning_modules.checkpoints import read_checkpoint
from lightning_modules.following.accuracy import accuracies, document_record

SEEDS = (42, 101, 123)
_UNTRAINED = ("stages.irl.epochs=0", "trainer.limit_val_batches=1")
METHODS = {
    "learner": ((), SEEDS),
    "without look-ahead": (("model.look_ahead=false",), SEEDS),
    "label search": (("policy=label_search", *_UNTRAINED), SEEDS[:1]),
    "reward search": (("policy=reward_search", *_UNTRAINED), SEEDS[:1]),
    "random": (("policy=random", *_UNTRAINED), SEEDS),
}
SHARES = (
    *("action", "sentence", "document"),
    *("high_level_action", "high_level_unnamed_action", "high_level_sentence", "high_level_document"),
    "natural_gap_document",
)


@contextlib.contextmanager
def cache(store: Path) -> Iterator[str]:
    """The address of a cache with one desktop behind it."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--env", "desktop", "--workers", "1", "--store", store, "--port", port]
    with subprocess.Popen([sys.executable, "-m", "errands", "cache", "serve", *map(str, options)]) as server:
        try:
            yield f"127.0.0.1:{port}"
        finally:
            server.terminate()


def sent(address: str) -> dict[str, Any]:
    return json.loads(run_python("-m", "errands", "cache", "stats", "--address", address, "--json").output)


def in_lower_case(run: Path, split: str, backend: Sequence[str]) -> dict[str, float]:
    """The scores for the same documents without any capital, even in what is to be typed."""

    def lowered(command: Command) -> Command:
        return command._replace(arguments=(command.arguments[0], *map(str.lower, command.arguments[1:])))

    config = training_settings(["experiment=help_docs", *backend])
    module, records = following_module(config, read_checkpoint(RunFolder(run).best)), []
    with contextlib.closing(module.environment.client.environment):
        for kind in KINDS:
            for written in documents(split, kind):
                gold = tuple(tuple(map(lowered, commands)) for commands in written.gold)
                document = replace(written, sentences=tuple(map(str.lower, written.sentences)), gold=gold)
                records.append(document_record(document, kind == "high_level", module.follow(document)))
    return accuracies(records)


def cell(runs: Sequence[dict[str, Any]], share: str) -> str:
    values = [run[f"{share}_accuracy"] for run in runs if f"{share}_accuracy" in run]
    spread = f" ± {statistics.stdev(values):.2f}" if len(values) > 1 else ""
    return f"{statistics.mean(values):.2f}{spread}" if values else "n/a"


def main(
    out: Annotated[Path, typer.Option(help="Where the runs and the cache's store go.")] = Path("runs/following"),
    split: Annotated[str, typer.Option(help="val or test.")] = "val",
    address: Annotated[str | None, typer.Option(help="A running cache, in place of a new one.")] = None,
) -> None:
    out.mkdir(parents=True, exist_ok=True)
    with contextlib.nullcontext(address) if address else cache(out / "store.sqlite") as address:
        backend = ["backend=remote", f"backend.address={address}", "logger.wandb.mode=disabled"]
        for name in ("learner-42", "repeat"):
            if not (out / name).exists():
                started = time.perf_counter()
                run_python("-m", "errands", "train", "experiment=help_docs", *backend, f"run_dir={out / name}")
                seconds, counts = time.perf_counter() - started, sent(address)
                typer.echo(f"{name}: {seconds:.0f} s; so far {counts['resets']} resets, {counts['commands']} commands")
        answers = [
            (out / name / "validation.json").read_text().partition('"predictions"')[2]
            for name in ("learner-42", "repeat")
        ]
        typer.echo(f"The repeat gives {'the same' if answers[0] == answers[1] else 'OTHER'} predictions.")
        scores: dict[str, list[dict[str, Any]]] = {method: [] for method in METHODS}
        for method, (settings, seeds) in METHODS.items():
            for seed in seeds:
                run = f"run_dir={out / method.replace(' ', '_')}-{seed}"
                with contextlib.redirect_stdout(io.StringIO()):
                    errands.train("experiment=help_docs", *settings, *backend, f"seed={seed}", "resume=true", run)
                    scores[method].append(errands.evaluate(run, f"split={split}", *backend))
        scores["learner, lower case"] = [in_lower_case(out / f"learner-{seed}", split, backend) for seed in SEEDS]
    counts = scores["learner"][0]
    rows = [
        [share, str(counts.get(f"{share}s", 0)), *(cell(runs, share) for runs in scores.values())] for share in SHARES
    ]
    typer.echo(markdown_text([[f"accuracy on {split}", "out of", *scores], *rows]))


if __name__ == "__main__":
    typer.run(main)
