"""Training in one process."""

import json
import sys

import pytest
import torch
from pytorch_lightning import Callback

import errands
from configs.compose import options
from configs.schema import PAPER_COMPONENTS
from envs.errors import InputError
from errands.assembly import open_data, prepare_data
from errands.settings import training_settings
from rewards.components import COMPONENTS
from rewards.protocol import Component
from tests.jobs.support import assert_same_run, checkpoint, rows, train


def only(**modes):
    return [f"rewards.{name}.mode={modes.get(name, 'off')}" for name in PAPER_COMPONENTS]


def test_each_stage_learns_and_the_best_checkpoint_is_kept(small, tmp_path, capsys):
    longer = ["stages.supervised.epochs=12", "stages.irl.epochs=14", "stages.irl.samples=8"]
    steady = ["stages.supervised.half_life=null", "stages.irl.half_life=null", "stages.irl.learning_rate=0.003"]
    run = train(*small, *longer, *steady, "stages.irl.baseline=leave_one_out", f"run_dir={tmp_path}")
    log = rows(run)
    assert [row["stage"] for row in log] == ["supervised"] * 12 + ["irl"] * 14
    assert log[11]["train/loss"] < log[0]["train/loss"] / 3
    assert log[-1]["train/component/lcs"] > log[12]["train/component/lcs"] + 0.1
    assert log[-1]["train/component/executability"] > log[12]["train/component/executability"] + 0.1

    best = max(log[::-1], key=lambda row: row["val/mean_lcs"])
    assert checkpoint(run, "best")["global_step"] == best["step"]
    weights = json.loads((run / "reward_weights.json").read_text())
    assert weights == {name: log[-1][f"weight/{name}"] for name in PAPER_COMPONENTS}
    assert weights["lcs"] > 1 / 6 > weights["repetition"]
    printed = capsys.readouterr().out
    for part in (f"{best['val/mean_lcs']:.3f}", f"{weights['lcs']:.3f}", "predicted", str(run)):
        assert part in printed


def test_the_log_has_every_figure_and_weights_move_only_when_due(finished):
    irl = rows(finished)[3:]
    figures = (
        "loss",
        "reward",
        "entropy",
        "length",
        "empty",
        "cut_short",
        *(f"component/{n}" for n in PAPER_COMPONENTS),
    )
    assert {f"train/{name}" for name in figures} <= irl[0].keys()
    assert ["train/effective_sample_size" in row for row in irl] == [True, False, True]
    assert irl[0]["weight/lcs"] == irl[1]["weight/lcs"] != irl[2]["weight/lcs"]
    header, *_, last = (line.split(",") for line in (finished / "metrics.csv").read_text().splitlines())
    environment = {name: float(value) for name, value in zip(header, last, strict=True) if name.startswith("env/")}
    # A sample and a greedy program for each task, the experts of one batch, and validation; empty programs are free.
    assert 40 < environment["env/checks"] <= 2 * 25 + 8 + 3 * 5
    assert 0 < environment["env/cache_hit_rate"] < 1
    assert environment["env/latency_ms"] > 0


@pytest.mark.parametrize(("floor", "total"), [(1, 0.7), (0.5, 1.4)])
def test_the_logged_reward_is_the_weighted_sum_that_is_optimised(small, tmp_path, monkeypatch, floor, total):
    monkeypatch.setitem(COMPONENTS, "lcs", Component(lambda attempts: [1.0] * len(attempts.programs)))
    monkeypatch.setitem(COMPONENTS, "repetition", Component(lambda attempts: [0.0] * len(attempts.programs)))
    weights = [*only(lcs="fixed", repetition="fixed"), "rewards.lcs.weight=0.7", "rewards.repetition.weight=0.3"]
    row = rows(train(*small, *weights, f"stages.irl.scale_floor={floor}", f"run_dir={tmp_path}"))[-1]
    assert (row["train/reward"], row["train/component/lcs"], row["train/component/repetition"]) == pytest.approx(
        (total, 1, 0)
    )


def test_under_the_starting_weights_an_empty_program_scores_below_the_expert(small, tmp_path):
    class Probe(Callback):
        def on_train_end(self, trainer, module):
            tasks = trainer.datamodule.train
            for name, programs in (("empty", [()] * 25), ("expert", [example.program for example in tasks.examples])):
                verdicts = module.environment.run([example.world for example in tasks.examples], programs)
                attempts = errands.Attempts(programs, tasks.examples, tasks.nouns, verdicts)
                rewards[name] = module.reward(module.reward.measure(attempts))

    rewards = {}
    train(*small, *only(**dict.fromkeys(PAPER_COMPONENTS, "fixed")), f"run_dir={tmp_path}", callbacks=[Probe()])
    assert (rewards["empty"] < rewards["expert"]).all()


@pytest.mark.parametrize("mode", ["learned", "fixed"])
def test_a_limit_of_ten_steps_gives_ten_policy_updates_and_a_checkpoint(small, tmp_path, mode):
    limit = ["stages.supervised.epochs=0", "trainer.max_steps=10", *only(lcs=mode, repetition=mode)]
    saved = checkpoint(train(*small, *limit, f"run_dir={tmp_path}"))
    assert saved["global_step"] == 10
    assert {float(state["step"]) for state in saved["optimizer_states"][0]["state"].values()} == {10}


def test_training_is_the_same_without_the_test_split_and_without_the_cache(small, finished, own_corpus, tmp_path):
    (own_corpus / "test.jsonl").unlink()
    run = train(*small, f"data.root={own_corpus}", "backend.cache_size=0", f"run_dir={tmp_path / 'run'}")
    assert_same_run(finished, run)


def test_another_seed_gives_another_run(small, finished, tmp_path):
    assert rows(train(*small, "seed=7", f"run_dir={tmp_path}"))[0] != rows(finished)[0]


def test_unlabelled_programs_are_never_read_but_their_descriptions_train(small, own_corpus, tmp_path):
    semi = [*small, "data.train_size=9", "data.unlabelled_size=16", "data.inventory=all_splits"]
    expected = train(*semi, f"run_dir={tmp_path / 'a'}")
    examples = [json.loads(line) for line in (own_corpus / "train.jsonl").read_text().splitlines()]
    spoilt = examples[:9] + [example | {"program": ["[Nonsense"]} for example in examples[9:]]
    (own_corpus / "train.jsonl").write_text("\n".join(map(json.dumps, spoilt)))
    assert_same_run(expected, train(*semi, f"data.root={own_corpus}", f"run_dir={tmp_path / 'b'}"))
    assert [row["step"] for row in rows(expected)] == [2, 4, 6, 10, 14, 18]


def test_fine_tuning_a_shared_checkpoint_equals_one_whole_run(small, finished, tmp_path):
    start = train(*small, "stages.irl.epochs=0", f"run_dir={tmp_path / 'start'}") / "checkpoints" / "last.ckpt"
    run = train(*small, "stages.supervised.epochs=0", f"init_from={start}", f"run_dir={tmp_path / 'tuned'}")
    torch.testing.assert_close(checkpoint(run)["state_dict"], checkpoint(finished)["state_dict"], rtol=0, atol=0)


def test_init_from_refuses_another_shape_or_commands_that_it_lacks(small, finished, tmp_path):
    with pytest.raises(InputError, match=r"model\.hidden_size was 32 and is now 8"):
        train(*small, "model.hidden_size=8", f"init_from={finished}", f"run_dir={tmp_path / 'a'}")
    narrow = train(*small, "data.train_size=2", f"run_dir={tmp_path / 'b'}")
    with pytest.raises(InputError, match="which init_from's model lacks"):
        train(*small, f"init_from={narrow}", f"run_dir={tmp_path / 'c'}")


@pytest.mark.parametrize(
    "extra",
    [
        ["trainer.precision=bf16-mixed", "trainer.gradient_clip_val=1"],
        ["trainer.accumulate_grad_batches=2", "stages.irl.supervised_weight=0.1"],
    ],
)
def test_trainer_options_change_the_run_and_every_parameter_still_trains(small, finished, tmp_path, extra):
    run = train(*small, *extra, f"run_dir={tmp_path}")
    assert rows(run)[2]["train/loss"] < rows(run)[0]["train/loss"]
    assert rows(run) != rows(finished)
    moments = checkpoint(run)["optimizer_states"][0]["state"].values()
    assert len(moments) == 11 and all(state["exp_avg_sq"].any() for state in moments)


@pytest.mark.parametrize("name", sorted(set(options("experiment")) - {"language_model", "help_docs"}))
def test_every_experiment_trains_the_rewards_that_it_names(name, corpus, tmp_path):
    stock = training_settings([f"experiment={name}"])
    epochs = [f"stages.{stage}.epochs={min(config.epochs, 1)}" for stage, config in vars(stock.stages).items()]
    epochs += [f"stages.{stage}.least_examples=0" for stage in vars(stock.stages)]
    short = [*epochs, "data.train_size=9", "trainer.check_val_every_n_epoch=1", "logger.wandb.mode=disabled"]
    run = train(f"experiment={name}", f"data.root={corpus}", *short, f"run_dir={tmp_path}")
    assert stock.name == name
    assert 0 < errands.evaluate(f"run_dir={run}")["mean_lcs"] == max(row["val/mean_lcs"] for row in rows(run))
    for component, weight in json.loads((run / "reward_weights.json").read_text()).items():
        setting = stock.rewards[component]
        start = 0 if setting.mode == "measured" else setting.weight
        assert (weight != pytest.approx(start)) == (setting.mode == "learned" and stock.stages.irl.epochs > 0)


def test_prepared_data_needs_neither_spacy_nor_gensim_nor_transformers(small, finished, tmp_path, monkeypatch):
    monkeypatch.setenv("ERRANDS_CACHE", str(tmp_path / "cache"))
    prepare_data(training_settings(small))
    for module in [name for name in sys.modules if name.split(".")[0] in ("spacy", "transformers")] + ["gensim"]:
        monkeypatch.setitem(sys.modules, module, None)
    run = train(*small, f"run_dir={tmp_path / 'run'}")
    assert_same_run(finished, run)
    assert errands.evaluate(f"run_dir={run}", "split=test")["tasks"] == 4


def test_a_run_never_overwrites_a_run_or_anything_else(small, finished, tmp_path):
    before = (finished / "checkpoints" / "last.ckpt").read_bytes()
    with pytest.raises(InputError, match="resume=true"):
        train(*small, f"run_dir={finished}")
    assert (finished / "checkpoints" / "last.ckpt").read_bytes() == before
    (tmp_path / "config.yaml").write_text("mine")
    for place in (tmp_path, tmp_path / "config.yaml"):
        with pytest.raises(InputError, match="not an empty folder"):
            train(*small, f"run_dir={place}", "resume=true")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("setting", "message"),
    [("data.train_size=26", "has 25 examples"), ("data.unlabelled_size=1", "0 examples after the 25 labelled")],
)
def test_asking_for_more_data_than_there_is_is_refused(small, tmp_path, setting, message):
    with pytest.raises(InputError, match=message):
        train(*small, setting, f"run_dir={tmp_path / 'run'}")
    assert not (tmp_path / "run").exists()


def test_all_usable_tasks_add_to_train_and_hold_no_description_of_val_or_test(virtualhome_root):
    data = open_data(training_settings(["data=virtualhome", f"data.root={virtualhome_root}", "data.train_size=all"]))[0]
    held_out = [example for split in ("val", "test") for example in data.corpus.examples(split, None)]
    assert len({example.id for example in data.labelled}) == len(data.labelled) > 1200
    assert not {e.description.lower() for e in held_out} & {e.description.lower() for e in data.labelled}
