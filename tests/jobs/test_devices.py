"""Real jobs of two processes on the CPU, each compared with the same job in one process."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import errands
from datamodules.corpus.json_lines import STARTER
from lightning_modules.metrics import SCORES
from tests.jobs.support import (
    EVALUATE,
    REPOSITORY,
    TRAIN,
    assert_same_run,
    checkpoint,
    finish,
    free_port,
    rows,
    start,
    train,
    wait_for,
)

SPY = [sys.executable, Path(__file__).with_name("spy.py")]


@pytest.fixture(scope="module")
def exact(small):
    """Each device draws its own dropout masks. Without them, only rounding tells one process from two."""
    return [*small, "model.dropout=0", "model.word_dropout=0", "stages.irl.weight_samples=5"]


@pytest.fixture(scope="module")
def alone(exact, tmp_path_factory):
    return train(*exact, f"run_dir={tmp_path_factory.mktemp('alone')}")


def the_one_run(folder):
    (run,) = (folder / "runs").iterdir()
    return run


def assert_like_one_process(run, alone):
    torch.testing.assert_close(checkpoint(run)["state_dict"], checkpoint(alone)["state_dict"], atol=2e-4, rtol=0)
    for found, expected in zip(rows(run), rows(alone), strict=True):
        assert found.pop("stage") == expected.pop("stage")
        assert found == pytest.approx(expected, rel=1e-3, abs=1e-4)


def test_two_processes_train_as_one_with_equal_ranks_one_folder_and_one_wandb_run(exact, alone, tmp_path):
    command = [*SPY, *exact, "trainer.devices=2", "logger.wandb.mode=offline"]
    output = finish(start(command, tmp_path, PYTHONPATH=str(REPOSITORY)))
    run = the_one_run(tmp_path)
    assert_like_one_process(run, alone)
    first, second = (torch.load(tmp_path / f"rank{rank}.pt") for rank in (0, 1))
    torch.testing.assert_close(first["weights"], second["weights"], rtol=0, atol=0)
    assert not set(first["seen"]) & set(second["seen"]) and len(first["seen"] + second["seen"]) == 25
    assert len(list(run.glob("wandb/offline-run-*"))) == output.count("Run folder") == 1


@pytest.mark.parametrize(("count", "batch_size"), [(185, 46), pytest.param(1, 256, marks=pytest.mark.slow)])
def test_two_processes_score_each_task_once(alone, tmp_path, count, batch_size):
    """185 is 4 x 46 + 1, so the second process sits out the last batch. With one task it never has any."""
    (tmp_path / "val.jsonl").write_text("".join((STARTER / "train.jsonl").read_text().splitlines(True)[:count]))
    common = [f"run_dir={alone}", f"data.root={tmp_path}", "decoding.constraint=task", "trainer.accelerator=cpu"]
    expected = errands.evaluate(*common, f"out={tmp_path / 'one'}")
    finish(start([*EVALUATE, *common, "out=two", "trainer.devices=2", f"decoding.batch_size={batch_size}"], tmp_path))
    found = json.loads((tmp_path / "two" / "metrics.json").read_text())
    assert [found[name] for name in SCORES] == pytest.approx([expected[name] for name in SCORES], abs=1e-12)
    one, two = ((tmp_path / out / "predictions.jsonl").read_text().splitlines() for out in ("one", "two"))
    assert one == two and len(two) == count


@pytest.mark.slow
def test_two_nodes_under_torchrun(exact, alone, tmp_path):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2", "--master-addr=127.0.0.1"]
    launcher += [f"--master-port={free_port()}"]
    cold = str(tmp_path / "cache")
    nodes = [
        start([*launcher, f"--node-rank={rank}", TRAIN[1], *exact, "trainer.num_nodes=2"], tmp_path, ERRANDS_CACHE=cold)
        for rank in (0, 1)
    ]
    for node in nodes:
        finish(node)
    assert_like_one_process(the_one_run(tmp_path), alone)


@pytest.mark.slow
def test_two_tasks_with_the_variables_that_slurm_sets(exact, alone, tmp_path):
    job = {"SLURM_NTASKS": "2", "SLURM_JOB_NAME": "train", "SLURM_JOB_ID": "7", "SLURM_NODEID": "0"}
    job |= {"SLURM_NTASKS_PER_NODE": "2", "SLURM_NODELIST": "127.0.0.1", "MASTER_PORT": str(free_port())}
    command = [*TRAIN, *exact, "trainer.devices=2"]
    for task in [start(command, tmp_path, **job, SLURM_PROCID=rank, SLURM_LOCALID=rank) for rank in "01"]:
        finish(task)
    assert_like_one_process(the_one_run(tmp_path), alone)


@pytest.mark.slow
@pytest.mark.parametrize("policy", ["lstm", "factored"])
def test_two_processes_resume_exactly_under_mixed_precision(small, tmp_path, policy):
    command = [*TRAIN, *small, f"policy={policy}", "trainer.devices=2", "trainer.precision=bf16-mixed"]
    finish(start([*command, "run_dir=whole"], tmp_path))
    finish(start([*command, "run_dir=parts", "trainer.max_steps=18"], tmp_path))
    finish(start([*TRAIN, "run_dir=parts", "resume=true"], tmp_path))
    assert_same_run(tmp_path / "whole", tmp_path / "parts")


@pytest.mark.slow
@pytest.mark.parametrize(("rank", "number"), [(1, signal.SIGKILL), (0, signal.SIGKILL), (0, signal.SIGTERM)])
def test_when_one_process_dies_the_job_fails_and_can_be_resumed(small, tmp_path, rank, number):
    run = tmp_path / "run"
    process = start([*TRAIN, *small, "stages.irl.epochs=100000", "trainer.devices=2", f"run_dir={run}"], tmp_path)
    wait_for(lambda: (run / "checkpoints" / "last.ckpt").exists() or process.poll() is not None)
    second = int(subprocess.check_output(["pgrep", "-P", str(process.pid), "-f", "train.py"]))
    os.kill([process.pid, second][rank], number)
    # The output stays open for as long as either process lives.
    finish(process, succeeds=False, timeout=120)
    epochs = len(rows(run)) + 1
    train(
        f"run_dir={run}",
        "resume=true",
        "trainer.devices=1",
        f"stages.irl.epochs={epochs}",
        "logger.wandb.mode=disabled",
    )
    assert [row["epoch"] for row in rows(run)] == list(range(3 + epochs))


@pytest.mark.slow
def test_a_sweep_on_two_processes_makes_one_folder_for_each_job(small, tmp_path):
    finish(start([*TRAIN, "-m", *small, "seed=1,2", "trainer.devices=2"], tmp_path))
    runs = sorted(the_one_run(tmp_path).iterdir())
    assert [run.name for run in runs] == ["0_seed=1", "1_seed=2"]
    assert rows(runs[0]) != rows(runs[1])
