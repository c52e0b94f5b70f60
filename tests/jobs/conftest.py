import shutil

import pytest
import torch

from datamodules.corpus.json_lines import STARTER
from tests.jobs.support import train


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """As in the processes that tests start, so that results can be compared bit for bit."""
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """25 training examples, so that in batches of 8 the last leaves a second device with nothing."""
    folder = tmp_path_factory.mktemp("corpus")
    for split, count in (("train", 25), ("val", 5), ("test", 4)):
        lines = (STARTER / f"{split}.jsonl").read_text().splitlines(keepends=True)
        (folder / f"{split}.jsonl").write_text("".join(lines[:count]))
    return folder


@pytest.fixture
def own_corpus(corpus, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(corpus, tmp_path / "corpus")


@pytest.fixture(scope="session")
def small(corpus):
    """Three epochs of each stage, with dropout, shuffling, sampling and a decaying learning rate."""
    each = ("epochs=3", "batch_size=8", "half_life=4")
    stages = [f"stages.{stage}.{setting}" for stage in ("supervised", "irl") for setting in each]
    quiet = ["logger.wandb.mode=disabled", "trainer.accelerator=cpu"]
    return ["experiment=debug", f"data.root={corpus}", "stages.irl.weight_every=2", *stages, *quiet]


@pytest.fixture(scope="session")
def finished(small, tmp_path_factory):
    return train(*small, f"run_dir={tmp_path_factory.mktemp('finished')}")
