"""Print the default recipe's scores and ablations: `python -m benchmarks.quality --root VIRTUALHOME`. It resumes."""

import contextlib
import io
import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import torch
import typer

import errands
from configs.compose import compose
from configs.schema import COMPONENT_NAMES
from datamodules.corpus import open_corpus
from datamodules.corpus.virtualhome import PACKAGED_SPLITS
from errands.comparison import Method
from errands.runs import RunFolder
from errands.settings import evaluation_settings
from errands.tables import markdown_text

SEEDS = (42, 101, 123)
COLUMNS = ("mean_lcs", "executability", "task_completion", "length", "empty")
GREEDY = ("decoding.strategy=greedy", "decoding.constraint=none")
CONSENSUS = ("decoding.strategy=consensus", "decoding.constraint=open")


@dataclass(frozen=True)
class Study:
    root: Path | None
    out: Path

    def train(self, name: str, *overrides: str, seeds: Sequence[int] = SEEDS, start: str | None = None) -> list[Path]:
        shared = ["data=virtualhome", "logger.wandb.mode=disabled", "trainer.enable_progress_bar=false", "resume=true"]
        shared += [f"data.root={self.root}"] if self.root else []
        runs = []
        for seed in seeds:
            origin = [f"init_from={RunFolder(self.out / f'{start}-{seed}').last}"] if start else []
            with contextlib.redirect_stdout(io.StringIO()):
                runs.append(
                    errands.train(*shared, *overrides, *origin, f"seed={seed}", f"run_dir={self.out / name}-{seed}")
                )
        return runs


def score(label: str, runs: Sequence[Path], *overrides: str) -> Method:
    place = "_".join(overrides) or "default"
    settings = [[*overrides, f"run_dir={run}", f"out={run / 'scores' / place}"] for run in runs]
    return Method.of(label, list(map(evaluation_settings, settings)))


def headline(study: Study) -> Iterator[Method]:
    for size in (697, 70):
        default = study.train(f"default-{size}", f"data.train_size={size}")
        nearest = study.train(f"retrieval-{size}", "experiment=retrieval", f"data.train_size={size}", seeds=SEEDS[:1])
        for split in ("val", "test"):
            yield score(f"default, {size}, {split}", default, f"split={split}")
            yield score(
                f"the same in the task's world, {size}, {split}", default, f"split={split}", "decoding.constraint=task"
            )
            yield score(f"retrieval, {size}, {split}", nearest, f"split={split}")


def decoding(study: Study) -> Iterator[Method]:
    runs = study.train("default-697", "data.train_size=697")
    yield score("consensus, open world, repair (default)", runs, "split=val")
    yield score("without repair", runs, "decoding.repair=false")
    yield score("with reranking", runs, "decoding.rerank=0.03")
    yield score("consensus, no constraint", runs, "decoding.constraint=none")
    yield score("beam, open world", runs, "decoding.strategy=beam")
    yield score("greedy, no constraint", runs, *GREEDY)


def rewards(study: Study) -> Iterator[Method]:
    """One network in place of two. Each row goes on from the same supervised checkpoints for as many updates."""
    one = ("model.members=1", *GREEDY, "trainer.check_val_every_n_epoch=1")
    study.train("supervised", *one, "stages.irl.epochs=0", "trainer.check_val_every_n_epoch=100")
    irl = compose([]).stages.irl
    shared = ("epochs", "batch_size", "learning_rate", "half_life", "weight_decay")
    variants = {
        "supervised control": [
            "stages.irl.epochs=0",
            *(f"stages.supervised.{key}={getattr(irl, key)}" for key in shared),
        ],
        "uniform weights": [f"rewards.{name}.mode=fixed" for name in COMPONENT_NAMES],
        "learned weights": [],
    }
    trained = {
        label: study.train(label.replace(" ", "_"), *one, "stages.supervised.epochs=0", *overrides, start="supervised")
        for label, overrides in variants.items()
    }
    yield from (score(f"{label}, greedy", runs) for label, runs in trained.items())
    yield from (score(f"{label}, default decoding", runs, *CONSENSUS) for label, runs in trained.items())


def data(study: Study) -> Iterator[Method]:
    """One seed each. A fifth of the activities, by a hash of the title, leave `train` and `val` and make up `test`."""
    corpus, splits = open_corpus("virtualhome", study.root), json.loads(PACKAGED_SPLITS.read_text())
    for split, tasks in splits.items():
        titles = (example.activity or "" for example in corpus.examples(split, None, programs=False))
        held = [zlib.crc32(title.casefold().encode()) % 5 == 0 for title in titles]
        splits[split] = [task for task, out in zip(tasks, held, strict=True) if out == (split == "test")]
    (path := study.out / "held_out.json").write_text(json.dumps(splits))
    held_out = f"data.splits={path}"
    unseen = study.train("held_out", held_out, seeds=SEEDS[:1])
    seen = study.train("default-697", "data.train_size=697", seeds=SEEDS[:1])
    yield score(f"{len(splits['test'])} test tasks of held-out activities", unseen, "split=test")
    settings = ["split=test", held_out, f"run_dir={seen[0]}", f"out={seen[0] / 'scores' / 'held_out'}"]
    yield Method.of("the same tasks, their activities seen", [evaluation_settings(settings)])
    everything = study.train("all", "data.train_size=all", seeds=SEEDS[:1])
    yield from (score(f"all usable tasks, {split}", everything, f"split={split}") for split in ("val", "test"))


def main(
    root: Annotated[Path | None, typer.Option(help="VirtualHome data.", show_default="downloaded")] = None,
    out: Annotated[Path, typer.Option(help="Where the runs go.")] = Path("runs/quality"),
    only: Annotated[list[str] | None, typer.Option(help="Any of headline, rewards, decoding, data.")] = None,
) -> None:
    torch.set_num_threads(1)
    out.mkdir(parents=True, exist_ok=True)
    for table in (headline, rewards, decoding, data):
        if not only or table.__name__ in only:
            methods = list(table(Study(root, out.absolute())))
            rows = [[method.label, *map(method.cell, COLUMNS)] for method in methods]
            if table in (rewards, decoding):
                rows = [[*row, f"{method.p_value(methods[0]):.1g}"] for row, method in zip(rows, methods, strict=True)]
            typer.echo(markdown_text([[table.__name__, *COLUMNS, "p, first row"][: len(rows[0])], *rows]))


if __name__ == "__main__":
    typer.run(main)
