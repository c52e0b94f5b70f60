"""`errands compare` and `errands reproduce`."""

import csv
import io
import json
import shutil
import statistics
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from typer.testing import CliRunner

from envs.errors import InputError
from errands.cli import app
from errands.comparison import METRICS, Method, text_rows
from errands.reproduction.plan import METHODS, SEEDS, SIZES, plan
from errands.reproduction.report import Row, published
from errands.settings import training_settings
from errands.tables import markdown_text
from tests.jobs.support import REPOSITORY, finish, rows, start, train


def compare(*arguments):
    return CliRunner().invoke(app, ["compare", *map(str, arguments)], catch_exceptions=False).stdout


def method(*seeds):
    scores = np.repeat(np.array(seeds)[..., None], len(METRICS), axis=-1)
    return Method("m", tuple(map(str, range(scores.shape[1]))), scores)


def test_the_test_pairs_tasks_after_averaging_over_seeds():
    base = method([0.9, 0.1, 0.5, 0.3, 0.7, 0.2])
    # Each seed loses on three tasks, but their mean wins on all six: 2 of the 64 sign patterns are as extreme.
    better = method([1.02, 0.24, 0.66, 0.28, 0.68, 0.18], [0.8, 0.0, 0.4, 0.4, 0.82, 0.34])
    assert better.p_value(base) == pytest.approx(2 / 64)
    assert base.p_value(base) == 1
    with pytest.raises(InputError, match="different tasks"):
        base.p_value(method([0.1]))


def test_a_metric_that_a_method_lacks_is_neither_shown_nor_tested():
    judged, unjudged = method([0.5, 0.7]), method([0.1, 0.3])
    unjudged.scores[..., METRICS.index("executability")] = np.nan
    assert "executability" not in text_rows([unjudged], "mean_lcs")[0]
    header, *body = text_rows([judged, unjudged], "mean_lcs")
    assert [row[header.index("executability")] for row in body] == ["0.600", "n/a"]
    with pytest.raises(InputError, match="no executability to test"):
        judged.p_value(unjudged, "executability")


@pytest.fixture(scope="module")
def sweep(small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    for epochs in (0, 1):
        for seed in (1, 2):
            train(*small, f"stages.irl.epochs={epochs}", f"seed={seed}", f"run_dir={folder / f'{epochs}-seed={seed}'}")
    return folder


def test_runs_are_grouped_by_all_but_their_seed(sweep):
    table = list(csv.DictReader(io.StringIO(compare(*sorted(sweep.iterdir()), "--format=csv"))))
    assert [(row["method"], row["seeds"]) for row in table] == [(f"debug stages.irl.epochs={n}", "2") for n in (0, 1)]
    best = [max(row["val/mean_lcs"] for row in rows(run)) for run in sweep.glob("0-*")]
    assert float(table[0]["mean_lcs"]) == pytest.approx(statistics.mean(best))
    assert float(table[0]["mean_lcs_std"]) == pytest.approx(statistics.stdev(best))
    assert table[0]["p_mean_lcs"] == "" and 0 < float(table[1]["p_mean_lcs"]) <= 1
    cell = f"{statistics.mean(best):.3f} ± {statistics.stdev(best):.3f}"
    assert cell in compare(sweep) and f"| {cell} |" in compare(sweep, "--format=markdown")
    assert "1.000 ± 0.000" in compare(sweep, "split=test", "decoding.constraint=task")


def test_scores_are_reused_until_the_checkpoint_changes(sweep, tmp_path):
    run = shutil.copytree(sweep / "0-seed=1", tmp_path / "run")
    before = compare(run)
    written = (run / "scores" / "val-beam-none" / "metrics.json").stat().st_mtime_ns
    assert compare(run) == before
    assert (run / "scores" / "val-beam-none" / "metrics.json").stat().st_mtime_ns == written
    shutil.copy(sweep / "0-seed=2" / "checkpoints" / "best.ckpt", run / "checkpoints")
    assert compare(run) == compare(sweep / "0-seed=2") != before


def test_markdown_cells_stay_text():
    assert markdown_text([["a"], ["<b>|x\n[y]"]]) == "| a |\n| --- |\n| \\<b\\>\\|x \\[y\\] |\n"


def test_the_plan_covers_every_published_row_and_shares_pre_training(tmp_path):
    jobs = plan(tmp_path, [], SEEDS, SIZES, METHODS)
    cells = [Row(job.method, job.size, *evaluation) for job in jobs for evaluation in job.evaluations]
    assert {cells.count(row) for row in published()} == {5}
    assert len({job.start for job in jobs if job.start}) == 5 * 3 + 5
    assert all(job.start is None or job.start in jobs[:index] for index, job in enumerate(jobs))
    one = {
        job.method: training_settings(job.overrides)
        for job in plan(tmp_path, [], [1], [70], ["mle", "irl", "lcs+repetition"])
    }
    assert one["mle"].stages.epochs == one["irl"].stages.epochs == one["irl"].stages.irl.epochs
    assert {name for name, reward in one["lcs+repetition"].rewards.items() if reward.mode == "learned"} == {
        "lcs",
        "repetition",
    }


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("en_core_web_md"), reason="needs spaCy's en_core_web_md")
def test_a_small_sweep_writes_its_tables_and_repeats_no_work(virtualhome_root, tmp_path):
    command = [sys.executable, "-m", "errands", "reproduce", f"data.root={virtualhome_root}", f"--out={tmp_path}"]
    command += ["--seed=1", "--seed=2", "--size=70", "--method=mle", "--method=irl", "logger.wandb.mode=disabled"]
    command += ["stages.supervised.epochs=30", "stages.irl.epochs=5"]
    output = finish(start(command, REPOSITORY), timeout=600)
    run = tmp_path / "runs" / "irl-70-1"
    scores = [
        json.loads(path.read_text())["mean_lcs"] for path in tmp_path.glob("runs/irl-*/scores/val-*-none/metrics.json")
    ]
    assert f"| 70 | irl | none | {statistics.mean(scores):.3f} ± {statistics.stdev(scores):.3f} (0.282) |" in output
    assert (tmp_path / "weights.png").stat().st_size > 10_000
    tables, trained = (tmp_path / "tables.csv").read_text(), (run / "checkpoints" / "last.ckpt").stat().st_mtime_ns
    shutil.rmtree(tmp_path / "runs" / "mle-70-2")
    finish(start(command, REPOSITORY), timeout=600)
    assert (tmp_path / "tables.csv").read_text() == tables
    assert (run / "checkpoints" / "last.ckpt").stat().st_mtime_ns == trained
