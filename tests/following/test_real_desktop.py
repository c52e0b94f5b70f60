"""A short run on real help documents in LibreOffice, and a new instruction carried out with it."""

import json
import sys

import pytest
from matplotlib.image import imread

from datamodules.help.corpus import PACKAGE
from tests.desktop.conftest import needs
from tests.jobs.support import finish, rows, start, train

pytestmark = pytest.mark.slow


def test_a_short_run_maps_the_menus_and_then_fills_in_what_a_new_instruction_leaves_out(tmp_path):
    needs(PACKAGE, "libreoffice-calc")
    short = ["data.train_size=2", "stages.irl.epochs=12", "trainer.check_val_every_n_epoch=12"]
    settings = [
        "experiment=help_docs",
        "decoding.batch_size=2",
        "trainer.limit_val_batches=1",
        "logger.wandb.mode=disabled",
        *short,
    ]
    run = train(*settings, f"run_dir={tmp_path / 'run'}")
    first, *_, row = rows(run)
    assert row["val/overall_documents"] == 2 and row["train/transitions"] > 20
    assert row["train/reward"] > 1 + first["train/reward"] and row["val/high_level_unnamed_action_accuracy"] == 1

    text, out = "1. open the goal seek dialog. 2. Admire it. 3. Click Cancel.", tmp_path / "out"
    predict = [sys.executable, "-m", "errands", "predict", run, text, "--scene", "calc", "--out", out]
    finish(start(predict, tmp_path))
    commands = ["[Click] <menu:Tools>", "[Click] <menu:Tools/Goal Seek...>", "[Click] <button:Cancel>"]
    assert (out / "commands.txt").read_text().splitlines() == commands
    answer = json.loads((out / "answer.json").read_text())
    assert answer["executable"] and answer["skipped"] == ["Admire it."]
    pictures = [imread(path).tobytes() for path in sorted(out.glob("*.png"))]
    assert len(pictures) == 4 and len(set(pictures[:3])) == 3
    assert "not an empty folder" in finish(start(predict, tmp_path), succeeds=False)
