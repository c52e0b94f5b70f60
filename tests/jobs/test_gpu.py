"""These run wherever CUDA is present."""

import pytest
import torch

import errands
from tests.jobs.support import TRAIN, finish, rows, start, train

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")]


@pytest.mark.parametrize("policy", ["lstm", "factored"])
@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed", "16-mixed"])
def test_both_stages_train_and_resume_on_a_gpu(small, tmp_path, precision, policy):
    small = [*small, f"policy={policy}", "decoding.strategy=consensus"]
    gpu = [*small, "trainer.accelerator=cuda", f"trainer.precision={precision}", "stages.supervised.epochs=10"]
    train(*gpu, "stages.irl.epochs=1", f"run_dir={tmp_path}")
    log = rows(train(*gpu, f"run_dir={tmp_path}", "resume=true"))
    assert [row["epoch"] for row in log] == list(range(13))
    assert log[9]["train/loss"] < log[0]["train/loss"] / 2
    assert log[-1]["weight/lcs"] != log[-1]["weight/repetition"]


@pytest.mark.parametrize("constraint", ["none", "task"])
def test_a_gpu_scores_a_run_as_the_cpu_does(finished, tmp_path, monkeypatch, constraint):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    common = f"run_dir={finished}", f"decoding.constraint={constraint}", f"out={tmp_path}"
    cpu, cuda = (errands.evaluate(*common, f"trainer.accelerator={name}")["mean_lcs"] for name in ("cpu", "cuda"))
    assert cuda == pytest.approx(cpu)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two CUDA devices")
def test_two_gpus_train_as_one(small, tmp_path):
    command = [*TRAIN, *small, "model.dropout=0", "model.word_dropout=0", "trainer.accelerator=cuda"]
    for devices in (1, 2):
        finish(start([*command, f"trainer.devices={devices}", f"run_dir={devices}"], tmp_path))
    one, two = (rows(tmp_path / name) for name in "12")
    assert [row["step"] for row in two] == [row["step"] for row in one]
    assert two[0]["train/loss"] == pytest.approx(one[0]["train/loss"], rel=0.01)
