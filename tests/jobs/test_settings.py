"""Settings are checked before any data loads."""

from pathlib import Path

import pytest

from configs.compose import compose, expand
from envs.errors import InputError
from errands.settings import training_settings


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("sed=3", "Did you mean 'seed'"),
        ("+sed=3", "Did you mean 'seed'"),
        ("++stages.irl.epoch=3", "Did you mean 'stages.irl.epochs'"),
        ("rewards.repitition.weight=1", "Did you mean 'rewards.repetition.weight'"),
        ("rewards.lcs.mode=learnt", "Did you mean 'learned'"),
        ("experiment=paper_ilr", "Did you mean 'paper_irl'"),
        ("data=virtual_home", "Did you mean 'virtualhome'"),
        ("decoding.constraint=tasks", "Did you mean 'task'"),
        ("trainer.max_epochs=3", "per stage"),
        ("seed=one", "seed: .*'one'"),
        ("seed=1,2", "add -m"),
        ("seed", "key=value"),
        ("seed=(", "Cannot read"),
        ("seed=${nowhere}", "nowhere"),
        ("data.train_size=half", "whole number"),
        ("data.train_size=0", "whole number"),
        ("model.dropout=1", "below 1"),
        ("stages.irl.batch_size=0", "at least 1"),
        ("stages.irl.learning_rate=nan", "finite"),
        ("stages.irl.samples=1", "at least 2"),
        ("policy=random", "nothing to train"),
        ("trainer.max_time=5", "DD:HH:MM:SS"),
        ("split=test", "always selects on val"),
        ("resume=true", "needs the run_dir"),
    ],
)
def test_a_mistake_is_named(override, message):
    with pytest.raises(InputError, match=message):
        training_settings([override])


def test_all_bad_values_are_reported_together():
    with pytest.raises(InputError, match=r"model\.dropout.*\n.*seed"):
        compose(["seed=-1", "model.dropout=2"])


@pytest.mark.parametrize("name", ["données (1), copy", "it's", "a=b", "2024", "back\\slash"])
def test_paths_mean_what_they_say(name):
    assert compose([f"data.root={name}"]).data.root == str(Path.cwd() / name)


def test_overrides_win_over_the_experiment_in_any_order():
    config = compose(["stages.irl.epochs=3", "rewards.lcs.mode=off", "experiment=paper_rl_all", "text=spacy_md"])
    assert (config.stages.irl.epochs, config.rewards["lcs"].mode, config.text.name) == (3, "off", "spacy_md")
    assert config.rewards["repetition"].mode == "fixed"


def test_the_supervised_control_has_as_many_updates_as_the_fine_tuned_rows():
    control, tuned = (compose([f"experiment={name}"]).stages for name in ("paper_mle", "paper_irl"))
    assert (control.epochs, control.supervised.batch_size) == (tuned.epochs, tuned.irl.batch_size)


def test_a_sweep_is_every_combination():
    assert expand(["seed=range(1,3)", "data.root=a,b", "text=encoder,spacy_md"]) == [
        [f"seed={seed}", "data.root=a,b", f"text={text}"] for seed in (1, 2) for text in ("encoder", "spacy_md")
    ]
