"""Scoring a run, and opening runs that came from elsewhere."""

import json
import shutil
from pathlib import Path

import pytest
import torch
import yaml

import errands
from datamodules.text import TextSource
from envs.errors import InputError
from errands.settings import evaluation_settings, training_settings
from lightning_modules.metrics import SCORES
from tests.jobs.support import REPOSITORY, checkpoint, rows


@pytest.fixture
def moved(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "moved (é), too")


def edit_config(run, change):
    config = yaml.safe_load((run / "config.yaml").read_text())
    change(config)
    (run / "config.yaml").write_text(yaml.safe_dump(config))


def test_a_moved_run_scores_as_it_did_in_training(moved, tmp_path):
    metrics = errands.evaluate(f"run_dir={moved}", f"out={tmp_path / 'out'}", "decoding.batch_size=2")
    best = max(rows(moved)[::-1], key=lambda row: row["val/mean_lcs"])
    assert {name: metrics[name] for name in SCORES} == pytest.approx({name: best[f"val/{name}"] for name in SCORES})
    assert json.loads((tmp_path / "out" / "metrics.json").read_text()) == metrics
    predictions = [json.loads(line) for line in (tmp_path / "out" / "predictions.jsonl").read_text().splitlines()]
    assert len({prediction["id"] for prediction in predictions}) == metrics["tasks"] == 5
    assert sum(prediction["mean_lcs"] for prediction in predictions) / 5 == pytest.approx(metrics["mean_lcs"])


@pytest.mark.parametrize("strategy", ["greedy", "beam"])
def test_under_the_task_constraint_the_runs_own_copy_of_the_scene_accepts_every_program(moved, strategy):
    metrics = errands.evaluate(
        f"run_dir={moved}", "split=test", "decoding.constraint=task", f"decoding.strategy={strategy}"
    )
    assert metrics["executability"] == 1 and metrics["length"] > 1
    client = errands.Client(errands.Household(moved / "environment"))
    examples = map(json.loads, Path(metrics["data"]["root"], "test.jsonl").read_text().splitlines())
    worlds = [errands.World.of(example["world"]) for example in examples]
    lines = (moved / "scores" / f"test-{strategy}-task" / "predictions.jsonl").read_text().splitlines()
    programs = [tuple(map(client.info.grammar.read, json.loads(line)["program"])) for line in lines]
    assert all(verdict.executable for verdict in client.run(worlds, programs))


def test_evaluation_refuses_settings_that_it_would_ignore(moved):
    with pytest.raises(InputError, match="fixed when the run was trained"):
        errands.evaluate(f"run_dir={moved}", "model.hidden_size=8")
    with pytest.raises(InputError, match="not a run folder"):
        errands.evaluate(f"run_dir={moved.parent}")


def test_saved_text_is_not_resolved_and_the_logger_is_not_the_folders_to_choose(moved, monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2")

    def change(config):
        config["text"]["model"] = "a${oc.env:SECRET}b\\${oc.env:SECRET}"
        config["logger"]["wandb"].update(mode="online", entity="theirs", upload_text=True)
        config["out"] = "/elsewhere"

    edit_config(moved, change)
    for config in (evaluation_settings([f"run_dir={moved}"]), training_settings([f"run_dir={moved}", "resume=true"])):
        assert config.text.model == "a${oc.env:SECRET}b\\${oc.env:SECRET}"
        assert config.logger == training_settings([]).logger
        assert config.out is None


def test_code_in_a_checkpoint_or_a_configuration_is_not_run(moved, tmp_path):
    class Planted:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save(checkpoint(moved, "best") | {"extra": Planted()}, moved / "checkpoints" / "best.ckpt")
    with pytest.raises(InputError, match="more than tensors"):
        errands.evaluate(f"run_dir={moved}")
    (moved / "config.yaml").write_text(f"seed: !!python/object/apply:os.mkdir ['{tmp_path / 'ran'}']")
    with pytest.raises(InputError, match=r"config\.yaml"):
        errands.evaluate(f"run_dir={moved}")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("kept", [0, 10, 5000])
def test_a_truncated_checkpoint_is_named(moved, kept):
    best = moved / "checkpoints" / "best.ckpt"
    best.write_bytes(best.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"best\.ckpt is damaged"):
        errands.evaluate(f"run_dir={moved}")


def test_a_later_format_is_refused(moved):
    torch.save(checkpoint(moved, "best") | {"errands_format": 2}, moved / "checkpoints" / "best.ckpt")
    with pytest.raises(InputError, match="checkpoint format 2"):
        errands.evaluate(f"run_dir={moved}")
    (moved / "run.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="run format 2"):
        errands.evaluate(f"run_dir={moved}")


def test_other_word_vectors_are_refused_even_of_the_same_size(moved, monkeypatch):
    embed = TextSource.embed
    monkeypatch.setattr(TextSource, "embed", lambda source, names: embed(source, names)[:, ::-1])
    for use in (lambda: errands.evaluate(f"run_dir={moved}"), lambda: errands.load(moved)):
        with pytest.raises(InputError, match="other word vectors"):
            use()


@pytest.mark.parametrize("name", ["format-1-lstm", "format-1-factored"])
def test_runs_of_released_formats_score_and_predict_as_they_did(name, tmp_path):
    run = shutil.copytree(REPOSITORY / "tests" / "stored" / name, tmp_path / "run")
    best = max(row["val/mean_lcs"] for row in rows(run))
    assert errands.evaluate(f"run_dir={run}", "trainer.accelerator=cpu")["mean_lcs"] == pytest.approx(best, abs=0.01)
    assert errands.load(run).predict("Make some tea").program[0] == "[Walk] <kitchen> (1)"


def test_a_run_of_a_released_format_resumes(tmp_path):
    run = shutil.copytree(REPOSITORY / "tests" / "stored" / "format-1-lstm", tmp_path / "run")
    before = rows(run)
    errands.train(f"run_dir={run}", "resume=true", "stages.irl.epochs=2", "logger.wandb.mode=disabled")
    assert rows(run)[:-1] == before
