"""Learning to follow documents, in a made-up application."""

import dataclasses
import json

import pytest
import torch

import errands
from envs.errors import InputError
from errands.settings import training_settings
from tests.following import mock_office
from tests.jobs.support import REPOSITORY, assert_same_run, checkpoint, rows, train

HELP = ["experiment=help_docs", f"env={mock_office.__file__}:MockOffice", "logger.wandb.mode=disabled"]


@pytest.fixture(scope="module", autouse=True)
def mock_documents():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("datamodules.documents.documents", mock_office.documents)
        yield


@pytest.fixture(scope="module")
def learned(mock_documents, tmp_path_factory):
    return train(*HELP, f"run_dir={tmp_path_factory.mktemp('learned')}")


def test_it_learns_from_reward_and_fills_in_menus_that_no_training_document_opens(learned):
    assert rows(learned)[-1]["train/reward"] > rows(learned)[0]["train/reward"]
    metrics = errands.evaluate(f"run_dir={learned}", "trust_code=true")
    assert (metrics["documents"], metrics["high_level_documents"], metrics["high_level_unnamed_actions"]) == (4, 4, 7)
    assert metrics["document_accuracy"] == metrics["high_level_document_accuracy"] == 1


def test_without_look_ahead_it_cannot_find_what_the_text_leaves_out(tmp_path):
    run = train(*HELP, "model.look_ahead=false", f"run_dir={tmp_path}")
    assert checkpoint(run)["interface"] == []
    assert rows(run)[-1]["val/high_level_document_accuracy"] <= 0.25 < rows(run)[-1]["val/action_accuracy"]


@pytest.mark.parametrize(("policy", "least", "most"), [("label_search", 0.5, 1), ("random", 0, 0.3)])
def test_the_baselines_score_the_same_when_loaded_again(tmp_path, policy, least, most):
    run = train(*HELP, f"policy={policy}", "stages.irl.epochs=0", f"run_dir={tmp_path}")
    accuracy = errands.evaluate(f"run_dir={run}", "trust_code=true")["high_level_action_accuracy"]
    assert least <= accuracy == rows(run)[0]["val/high_level_action_accuracy"] <= most


def test_a_resumed_run_equals_an_uninterrupted_one(learned, tmp_path):
    train(*HELP, "stages.irl.epochs=1", f"run_dir={tmp_path}")
    epochs = training_settings(HELP).stages.irl.epochs
    assert_same_run(learned, train(*HELP, "resume=true", f"stages.irl.epochs={epochs}", f"run_dir={tmp_path}"))
    assert checkpoint(learned)["interface"] == checkpoint(tmp_path)["interface"]


def test_neither_training_gold_nor_validation_reaches_the_policy_or_the_model(learned, tmp_path, monkeypatch):
    def altered(split, kind):
        if split == "val":
            return mock_office.documents("train", kind)[:1]
        return [dataclasses.replace(one, gold=(), unnamed=()) for one in mock_office.documents(split, kind)]

    monkeypatch.setattr("datamodules.documents.documents", altered)
    before, after = checkpoint(learned), checkpoint(train(*HELP, f"run_dir={tmp_path}"))
    assert torch.equal(before["state_dict"]["policy.weights"], after["state_dict"]["policy.weights"])
    assert before["interface"] == after["interface"]


def test_a_run_of_format_1_still_does_what_it_did(tmp_path):
    """Its weights are found by the hashes of the features' names, so renaming a feature would break it."""
    stored = REPOSITORY / "tests" / "stored" / "format-1-help"
    errands.evaluate(f"run_dir={stored}", HELP[1], f"out={tmp_path}")
    now = [json.loads(line)["program"] for line in (tmp_path / "predictions.jsonl").read_text().splitlines()]
    assert now == [row["program"] for row in json.loads((stored / "validation.json").read_text())["predictions"]]


def test_predictions_are_kept_for_reports(learned):
    first = json.loads((learned / "validation.json").read_text())["predictions"][0]
    assert first["program"][:2] == first["expert"][:2] == ["[Click] <menu:Edit>", "[Click] <menu:Edit/Track>"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["data=help"], "needs experiment=help_docs"),
        (["policy=log_linear"], "Use experiment=help_docs"),
        (["experiment=help_docs", "policy=random"], "stages.irl.epochs=0"),
        (["experiment=help_docs", "rewards.lcs.weight=2"], "does not apply"),
        (["experiment=help_docs", "decoding.strategy=beam"], "does not apply"),
    ],
)
def test_settings_that_would_do_nothing_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        training_settings(settings)
