"""The commands as a user runs them."""

import json
import os
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

from datamodules.corpus import open_corpus
from datamodules.corpus.json_lines import STARTER
from envs.household import Household
from rewards.similarity import lcs, lcs_views
from tests.jobs.support import EVALUATE, REPOSITORY, TRAIN, finish, start

ERRANDS = [sys.executable, "-m", "errands"]


def spoil_command(folder):
    with (folder / "train.jsonl").open("a") as file:
        file.write(json.dumps({"description": "Put it down.", "program": ["[Put] <cup> (1)"]}))


def spoil_scene(folder):
    shutil.copytree(STARTER / "resources", folder / "resources")
    (folder / "scenes").mkdir()
    (folder / "scenes" / "apartment.json").write_text('{"nodes": [')


@pytest.mark.parametrize(
    ("spoil", "overrides", "message"),
    [
        (spoil_command, [], "train.jsonl:26: command 1: unknown action 'put'"),
        (spoil_scene, [], "apartment.json"),
        (None, ["sed=3"], "Did you mean 'seed'?"),
        (None, ["text=spacy_md", "text.model=xx_missing_md"], "-m spacy download xx_missing_md"),
        (None, ["trainer.devices=many"], "trainer"),
    ],
)
def test_bad_input_gives_one_line_and_leaves_nothing(small, own_corpus, tmp_path, spoil, overrides, message):
    if spoil:
        spoil(own_corpus)
    output = finish(start([*TRAIN, *small, f"data.root={own_corpus}", *overrides], tmp_path), succeeds=False)
    (line,) = output.splitlines()
    assert line.startswith("error: ") and message in line
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    "arguments", [["--help"], ["train", "--show"], ["train", "sed=3"], ["check", STARTER / "val.jsonl"]]
)
def test_help_checks_and_mistakes_do_not_wait_for_torch(arguments):
    process = start([sys.executable, "-X", "importtime", *ERRANDS[1:], *arguments], REPOSITORY)
    output = finish(process, succeeds="sed=3" not in arguments)
    imported = {line.split("|")[-1].strip() for line in output.splitlines()}
    assert "typer" in imported and not imported & {"torch", "numpy"}


def best_constant_score():
    """The test score of the one training program that is closest to all the others."""
    corpus, household = open_corpus("starter"), Household(STARTER)
    train, test = (Counter(example.program for example in corpus.examples(s, household)) for s in ("train", "test"))

    def score(program, experts):
        total = sum(n * sum(map(lcs, lcs_views(program), lcs_views(expert))) for expert, n in experts.items())
        return total / 3 / experts.total()

    return score(max(train, key=lambda program: score(program, train)), test)


@pytest.mark.slow
def test_no_arguments_an_empty_home_and_no_terminal_give_a_model_that_beats_a_constant(tmp_path):
    (tmp_path / "home").mkdir()
    models = os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
    fresh = dict.fromkeys(name for name in os.environ if name.startswith(("WANDB_", "XDG_", "ERRANDS_", "NETRC")))
    fresh |= {"HOME": str(tmp_path / "home"), "HF_HOME": models, "WANDB_ERROR_REPORTING": "false"}
    output = finish(start(TRAIN, tmp_path, **fresh, OMP_NUM_THREADS=None), timeout=900)
    (run,) = (tmp_path / "runs").iterdir()
    assert "Reward weights" in output and "epoch 1/" in output
    assert list(run.glob("wandb/offline-run-*"))
    finish(start([*EVALUATE, f"run_dir={run}", "split=test", "out=scores"], tmp_path, **fresh))
    assert json.loads((tmp_path / "scores" / "metrics.json").read_text())["mean_lcs"] > best_constant_score() + 0.3
