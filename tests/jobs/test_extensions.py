"""Users' own rewards, environments and policies, and training with no environment."""

import json
import shutil
from textwrap import dedent

import pytest

import errands
from envs.errors import EnvironmentFailure, ErrandsError, InputError
from tests.jobs.support import REPOSITORY, assert_same_run, checkpoint, rows, train

EXAMPLE = REPOSITORY / "examples" / "files"
REWARDS = """
    import zlib
    from errands import component

    def brevity(attempts):
        return [-len(program) for program in attempts.programs]

    @component(needs_verdicts=True)
    def fails(attempts):
        return [not verdict.executable for verdict in attempts.verdicts]

    def noise(attempts):
        return [zlib.crc32(repr(pair).encode()) / 2**32 for pair in zip(attempts.programs, attempts.descriptions)]

    def raises(attempts):
        return 1 / 0

    def not_a_number(attempts):
        return [float("nan")] * len(attempts.programs)

    def one_number(attempts):
        return 1.0

    def undeclared(attempts):
        return [verdict.executable for verdict in attempts.verdicts]

    def late(attempts):
        return [0 if len(attempts.programs) == 4 else None for _ in attempts.programs]
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rewards.py").write_text(dedent(REWARDS))
    return tmp_path


def weights(run):
    return json.loads((run / "reward_weights.json").read_text())


def test_a_reward_can_be_learned_fixed_or_only_measured(small, own, finished):
    names = {"learned": "brevity", "fixed": "brevity", "measured": "fails"}
    settings = [
        f"rewards.{mode}{rest}" for mode, name in names.items() for rest in (f"=rewards.py:{name}", f".mode={mode}")
    ]
    run = train(*small, *settings, "rewards.fixed.weight=0.5", "rewards.learned.weight=0.5", "run_dir=all")
    assert (weights(run)["fixed"], weights(run)["measured"]) == (0.5, 0)
    assert weights(run)["learned"] != 0.5
    last = rows(run)[-1]
    assert last["train/component/fixed"] == pytest.approx(-last["train/length"])
    assert last["train/component/measured"] == pytest.approx(1 - last["train/component/executability"])

    watched = train(*small, *settings[-2:], "run_dir=watched")
    assert [row["val/mean_lcs"] for row in rows(watched)] == [row["val/mean_lcs"] for row in rows(finished)]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("raises", r"'mine' raised ZeroDivisionError.*rewards\.py:16"),
        ("not_a_number", "'mine' gave nan"),
        ("one_number", "'mine' must give one number for each of 4 programs"),
        ("undeclared", "'mine' must give one number.*declare needs_verdicts"),
        ("brevty", "defines no 'brevty'. Did you mean 'brevity'"),
        ("zlib", "is not a reward component"),
    ],
)
def test_a_broken_reward_is_named_before_training_starts(small, own, name, message):
    with pytest.raises(ErrandsError, match=message):
        train(*small, f"rewards.mine=rewards.py:{name}", "rewards.executability.mode=off", "run_dir=run")
    assert not (own / "run").exists()


def test_a_reward_that_breaks_later_stops_the_run_and_keeps_its_checkpoint(small, own):
    with pytest.raises(ErrandsError, match="'mine' gave nan"):
        train(*small, "rewards.mine=rewards.py:late", "run_dir=run")
    assert checkpoint(own / "run")["epochs_done"] == 3


@pytest.mark.parametrize(
    ("text", "message"), [("def f(:", r"SyntaxError.*line 1"), ("\nimport absent_module", r"absent_module.*bad\.py:2")]
)
def test_a_file_that_cannot_be_loaded_is_named_with_its_line(small, own, text, message):
    (own / "bad.py").write_text(text)
    with pytest.raises(InputError, match=message):
        train(*small, "rewards.mine=bad.py:f", "run_dir=run")


def test_irl_gives_planted_noise_a_weight_near_zero(small, own):
    stage = [
        "epochs=40",
        "weight_every=1",
        "batch_size=25",
        "weight_samples=25",
        "samples=4",
        "weight_learning_rate=0.02",
    ]
    stage += ["partition=per_description", "baseline=leave_one_out"]
    settings = [f"stages.irl.{setting}" for setting in stage]
    run = train(
        *small, *settings, "rewards.noise=rewards.py:noise", "trainer.check_val_every_n_epoch=43", "run_dir=run"
    )
    first = next(row for row in rows(run) if row["stage"] == "irl")
    assert first["weight/noise"] > 0.1
    learned = weights(run)
    assert abs(learned["noise"]) < min(first["weight/noise"] / 4, learned["lcs"] / 8)
    assert min(learned, key=lambda name: abs(learned[name])) == "noise"


def test_a_new_run_reuses_learned_weights_with_their_scales(small, own):
    mine = "rewards.mine=rewards.py:brevity"
    first = train(*small, mine, "rewards.repetition.mode=off", "run_dir=first")
    with pytest.raises(InputError, match=r"Name its code: rewards\.mine="):
        train(*small, "rewards_from=first", "run_dir=second")
    second = train(*small, mine, "rewards_from=first", "stages.irl.weight_learning_rate=0", "seed=1", "run_dir=second")
    assert weights(second) == weights(first) and len(set(weights(first).values())) == 6
    before, after = (checkpoint(run)["state_dict"]["reward.scales"].tolist() for run in (first, second))
    assert before == after
    third = train(*small, mine, "rewards_from=first", "rewards.lcs.weight=9", "rewards.lcs.mode=fixed", "run_dir=third")
    assert weights(third)["lcs"] == 9


def test_a_run_without_irl_has_no_reward_to_reuse(small, own):
    train(*small, "stages.irl.epochs=0", "run_dir=first")
    with pytest.raises(InputError, match="has learned no reward"):
        train(*small, "rewards_from=first", "run_dir=second")


def test_resuming_needs_trust_and_keeps_to_the_code_that_the_run_began_with(small, own):
    mine = "rewards.mine=rewards.py:brevity"
    whole = train(*small, mine, "run_dir=whole")
    train(*small, mine, "stages.irl.epochs=1", "run_dir=parts")
    (own / "rewards.py").write_text(dedent(REWARDS).replace("-len", "len"))
    again = ["run_dir=parts", "resume=true", "stages.irl.epochs=3", "logger.wandb.mode=disabled"]
    with pytest.raises(InputError, match="trust_code=true"):
        train(*again)
    with pytest.raises(InputError, match=r"the code of rewards\.mine"):
        train(*again, mine)
    assert_same_run(whole, train(*again, "trust_code=true"))
    assert errands.evaluate("run_dir=parts")["tasks"] == 5  # needs no reward, so no trust


def test_training_scoring_and_prediction_work_with_no_environment(small, own):
    run = train(*small, "env=none", "policy=factored", "run_dir=run")
    assert set(weights(run)) == {"recall_description", "irrelevance", "repetition", "lcs", "recall_program"}
    assert rows(run)[-1]["train/component/recall_description"] > 0
    metrics = errands.evaluate("run_dir=run")
    assert metrics["mean_lcs"] > 0 and not {"executability", "task_completion"} & metrics.keys()
    answer = errands.load(run).predict("Open the fridge")
    assert answer.program and answer.executable is None and answer.matched
    assert errands.evaluate("run_dir=run", "env=household", "out=judged")["expert_executability"] == 1
    with pytest.raises(InputError, match=r"offers no verdicts.*rewards\.executability\.mode=off"):
        train(*small, "env=none", "rewards.executability.mode=fixed", "run_dir=other")


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLE, tmp_path / "files"))
    return ["data=files", "data.train=tasks.jsonl", "logger.wandb.mode=disabled", "trainer.accelerator=cpu"]


def test_another_domain_is_learned_and_its_moved_run_needs_only_trust(files, tmp_path, monkeypatch):
    own_code = ["env=envs/folder.py:Folder", "policy=policy.py:BagOfWords", "rewards.careful=rewards.py:careful"]
    run = train(*files, *own_code, "stages.irl.epochs=1", "trainer.check_val_every_n_epoch=16", "run_dir=../run")
    assert rows(run)[-1]["val/mean_lcs"] > 0.6 and rows(run)[-1]["val/task_completion"] > 0.4
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(tmp_path / "files")
    moved = shutil.move(tmp_path / "run", tmp_path / "moved")
    answer = errands.load(moved, "trust_code=true").predict("Delete notes.txt.")
    assert (answer.program, answer.executable) == (["[Delete] <notes.txt>"], True)

    for copy in (moved / "plugins").glob("*/*.py"):
        copy.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = moved / "config.yaml"
    config.write_text(config.read_text().replace("trust_code: false", "trust_code: true"))
    with pytest.raises(InputError, match="trust_code=true"):
        errands.load(moved)
    assert not (tmp_path / "ran").exists()


PLAIN = """
    from errands import SteppedEnvironment

    class Plain(SteppedEnvironment):
        def reset(self, world): ...
        def execute(self, command): ...

    class Broken(Plain):
        def execute(self, command):
            raise OSError("the disk is gone")
"""


def test_a_recipe_that_needs_more_than_the_environment_has_stops_with_the_settings_that_help(files, tmp_path):
    (tmp_path / "plain.py").write_text(dedent(PLAIN))
    settings = [*files, "env=../plain.py:Plain", "stages.supervised.epochs=1", "stages.irl.epochs=1", "model.members=1"]
    with pytest.raises(InputError, match="no open world or changes") as refusal:
        train(*settings, "run_dir=run")
    run = train(*settings, *str(refusal.value).partition("set: ")[2].split(), "run_dir=run")
    assert rows(run)[-1]["train/component/executability"] == 1


def test_a_broken_environment_is_an_error_and_never_a_score(files, tmp_path):
    (tmp_path / "plain.py").write_text(dedent(PLAIN))
    with pytest.raises(EnvironmentFailure, match=r"'Broken' raised OSError: the disk is gone.*plain\.py:10"):
        train(*files, "env=../plain.py:Broken", "experiment=debug", "run_dir=run")
