"""The rows of the speed table, each with its target."""

import json
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import errands
from benchmarks import simulator
from benchmarks.processes import Usage, run_python
from benchmarks.scaling import write_corpus
from benchmarks.steps import Steps, time_steps, train
from datamodules.module import TaskDataModule
from errands import assembly
from errands.memory import tuned_memory
from errands.runs import RunFolder
from errands.settings import evaluation_settings, training_settings
from lightning_modules.callbacks.environment import EnvironmentCallback
from lightning_modules.checkpoints import read_checkpoint
from lightning_modules.scoring import ScoringModule

_SCST = ("stages.irl.baseline=greedy", "stages.irl.samples=1", "stages.irl.least_programs=0")
_REFERENCE_UNITS = {"irl": 310, "supervised": 270}


class Row(NamedTuple):
    work: str
    measured: str
    target: str = ""
    met: bool | None = None


@dataclass
class Bench:
    root: Path | None
    peer: Path | None
    folder: Path

    @property
    def paper(self) -> list[str]:
        root = [f"data.root={self.root}"] if self.root else []
        return ["experiment=paper_irl", "data=virtualhome", "text=spacy_md", *root]

    @property
    def data(self) -> TaskDataModule:
        return assembly.open_data(training_settings(self.paper))[0]

    @cached_property
    def supervised(self) -> RunFolder:
        """The paper's model after its supervised stage, on 697 examples and with the full inventory."""
        train([*self.paper, "stages.irl.epochs=0"], self.folder / "supervised")
        return RunFolder(self.folder / "supervised")

    @property
    def trained(self) -> list[str]:
        return [*self.paper, f"init_from={self.supervised.last}"]


def steps(bench: Bench) -> Iterator[Row]:
    for work, stage, overrides, limit in (
        ("IRL step of paper_irl: two samples", "irl", (), 15),
        ("IRL step as published: a sample and a greedy baseline", "irl", _SCST, 15),
        ("MLE step", "supervised", (), 10),
        ("IRL step, bfloat16", "irl", ("trainer.precision=bf16-mixed",), None),
        ("MLE step, bfloat16", "supervised", ("trainer.precision=bf16-mixed",), None),
    ):
        timed = time_steps([*bench.trained, *overrides], stage)
        text = f"{timed.units:.1f} units ({timed.seconds * 1000:.0f} ms), {_REFERENCE_UNITS[stage] / timed.units:.0f}x"
        text += f", mean rollout length {timed.rollout_length:.1f}" if timed.rollout_length else ""
        yield Row(work, text, f"{limit} units", timed.units <= limit) if limit else Row(work, text)


def simulation(bench: Bench) -> Iterator[Row]:
    if bench.peer is None:
        yield Row("simulator", "not measured: it needs --peer", "50x", False)
        return
    found = simulator.measure(bench.data.corpus.root, bench.peer)
    ours, theirs = found["seconds_per_program"] * 1e6, found["peer_seconds_per_program"] * 1e6
    text = f"{found['ratio']:.0f}x the wheel: {ours:.0f} µs against {theirs:.0f} µs"
    yield Row(f"simulator, {found['programs']:.0f} expert programs, no cache", text, "50x", found["ratio"] >= 50)


def epochs(bench: Bench) -> Iterator[Row]:
    settings = ["stages.supervised.epochs=0", "stages.irl.epochs=400", "logger.wandb.mode=offline"]
    used = run_python("-m", "errands", "train", *bench.trained, *settings, f"run_dir={bench.folder / 'long'}")
    yield _cost("400 IRL epochs on 697 examples, with validation and start-up", used, 360, 2)


def search(bench: Bench) -> Iterator[Row]:
    settings = [f"run_dir={bench.supervised.path}", "split=test", "decoding.constraint=task", "trainer.accelerator=cpu"]
    config, times = evaluation_settings(settings), []
    for _ in range(3):
        data, client = assembly.open_data(config)
        environment, count = EnvironmentCallback(client), len(data.scored.examples)
        checkpoint = read_checkpoint(bench.supervised.best)
        policy, reward = assembly.saved_policy(config, checkpoint), assembly.saved_reward(config, checkpoint)
        trainer = assembly.build_trainer(config, [environment], bench.folder)
        started = time.perf_counter()
        with tuned_memory():
            trainer.validate(
                ScoringModule(policy, reward, config.decoding, environment), datamodule=data, verbose=False
            )
        times.append(time.perf_counter() - started)
    seconds = statistics.median(times)
    yield Row(f"constrained beam search and scoring, {count} tasks", f"{seconds:.2f} s", "3 s", seconds <= 3)


def start_up(bench: Bench) -> Iterator[Row]:
    case = bench.folder / "case.jsonl"
    case.write_text(json.dumps({"scene": 1, "program": ["[Walk] <kitchen> (1)", "[Walk] <fridge> (1)"]}))
    root = bench.data.corpus.root
    for work, arguments in (("errands --help", ["--help"]), ("errands check", ["check", "--root", root, case])):
        seconds = statistics.median(run_python("-m", "errands", *arguments).seconds for _ in range(5))
        yield Row(work, f"{seconds:.2f} s", "0.5 s", seconds <= 0.5)


def default_run(bench: Bench) -> Iterator[Row]:
    settings = [f"run_dir={bench.folder / 'default'}", "logger.wandb.mode=offline"]
    used = run_python("-m", "errands", "train", *settings, ERRANDS_CACHE=str(bench.folder / "cache"))
    yield _cost("python train.py, with no features cached", used, 180, 3)


def prediction(bench: Bench) -> Iterator[Row]:
    root, run = [f"data.root={bench.root}"] if bench.root else [], bench.folder / "headline"
    settings = ["data=virtualhome", *root, f"run_dir={run}", "logger.wandb.mode=offline"]
    used = run_python("-m", "errands", "train", *settings, ERRANDS_CACHE=str(bench.folder / "cache"))
    yield _cost("the default recipe on 697 examples", used, 600, 4)
    corpus = bench.data.corpus
    texts, model = [example.description for example in corpus.examples("test", None, programs=False)], errands.load(run)
    times = []
    requests: list[Any] = [*texts[:100], texts[100:]]
    for some in requests:
        started = time.perf_counter()
        model.predict(some)
        times.append(time.perf_counter() - started)
    rate, cuts = len(texts[100:]) / times.pop(), statistics.quantiles(times, n=20)
    text = f"median {cuts[9] * 1000:.0f} ms, 95th percentile {cuts[18] * 1000:.0f} ms"
    yield Row("predicting one new instruction", text, "150 ms", cuts[18] <= 0.15)
    yield Row(f"predicting {len(texts[100:])} at once", f"{rate:.0f} a second", "50 a second", rate >= 50)


def _cost(work: str, used: Usage, seconds: int, gigabytes: int) -> Row:
    met = used.seconds <= seconds and used.gigabytes <= gigabytes
    return Row(work, f"{used.seconds:.0f} s, {used.gigabytes:.1f} GB", f"{seconds} s, {gigabytes} GB", met)


def scaling(bench: Bench) -> Iterator[Row]:
    data = bench.data
    base: list[float] = []
    for copies, factor in ((1, 1), (10, 1), (100, 1), (1, 10)):
        folder = bench.folder / f"corpus-{copies}-{factor}"
        count = write_corpus(data, folder, copies, factor)
        settings = ["experiment=paper_irl", "text=spacy_md", f"data.root={folder}"]
        cache = str(folder / "cache")
        run_python("-m", "errands", "data", "prepare", *settings, ERRANDS_CACHE=cache)
        start = bench.supervised.last
        if factor > 1:  # another inventory needs a model of its own
            train([*settings, "stages.supervised.epochs=15", "stages.irl.epochs=0"], folder / "run")
            start = RunFolder(folder / "run").last
        used = run_python("-m", "benchmarks.scaling", *settings, f"init_from={start}", ERRANDS_CACHE=cache)
        mle, irl = (Steps(**fields).units for fields in json.loads(used.output))
        base = base or [mle, irl, used.gigabytes / count]
        limit = max(1.25, factor)
        met = all(now <= limit * before for now, before in zip([mle, irl, used.gigabytes / count], base, strict=True))
        work = f"{count:,} examples, {factor * len(data.inventory):,} commands"
        text = f"MLE {mle:.1f} and IRL {irl:.1f} units a step, {used.gigabytes:.2f} GB"
        yield Row(work, text) if copies == factor else Row(work, text, f"per example, {limit}x the first", met)


GROUPS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    function.__name__: function
    for function in (steps, simulation, epochs, search, start_up, default_run, prediction, scaling)
}
