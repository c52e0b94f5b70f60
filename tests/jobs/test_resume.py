"""However a run stops, resuming it gives the run that was never stopped."""

import multiprocessing
import random
import resource
import shutil
import signal
import time

import pytest
import torch
from pytorch_lightning import Callback

import errands
from envs.errors import ErrandsError, InputError
from errands.runs import RunFolder
from tests.jobs.support import TRAIN, assert_same_run, checkpoint, finish, rows, start, train, wait_for


class AtStep(Callback):
    def __init__(self, step, action):
        self.step, self.action = step, action

    def on_train_batch_start(self, trainer, module, *_):
        if trainer.global_step == self.step:
            self.action(module)


def crash(module):
    raise ConnectionError


def resume(run, *overrides):
    return train(f"run_dir={run}", "resume=true", "logger.wandb.mode=disabled", *overrides)


@pytest.mark.parametrize("step", [1, 6, 12, 14, 21])
def test_a_crash_in_either_stage_or_between_them(small, finished, tmp_path, step):
    with pytest.raises(ConnectionError):
        train(*small, f"run_dir={tmp_path}", callbacks=[AtStep(step, crash)])
    assert_same_run(finished, resume(tmp_path))


@pytest.mark.parametrize("steps", [2, 8, 14])
def test_a_step_limit_within_or_at_the_end_of_an_epoch(small, finished, tmp_path, steps):
    train(*small, f"run_dir={tmp_path}", f"trainer.max_steps={steps}")
    assert checkpoint(tmp_path)["global_step"] == steps
    assert checkpoint(resume(tmp_path, f"trainer.max_steps={steps + 1}"))["global_step"] == steps + 1
    assert_same_run(finished, resume(tmp_path))
    assert {path.name for path in (tmp_path / "checkpoints").iterdir()} == {"best.ckpt", "last.ckpt"}


def test_a_time_limit(small, finished, tmp_path):
    train(*small, f"run_dir={tmp_path}", "trainer.max_time=00:00:00:01", callbacks=[AtStep(5, lambda _: time.sleep(1))])
    assert checkpoint(tmp_path)["global_step"] <= 6
    assert_same_run(finished, resume(tmp_path))


@pytest.mark.parametrize("every", [1, 2])
def test_more_epochs_in_a_fresh_process(small, tmp_path, every):
    settings = [*small, f"trainer.check_val_every_n_epoch={every}", "data.train_size=9", "data.unlabelled_size=16"]
    whole = train(*settings, f"run_dir={tmp_path / 'whole'}")
    run = train(*settings, "stages.supervised.epochs=1", "stages.irl.epochs=0", f"run_dir={tmp_path / 'parts'}")
    resume(run, "stages.supervised.epochs=3")
    resume(run, "stages.irl.epochs=2")
    finish(start([*TRAIN, f"run_dir={run}", "resume=true", "stages.irl.epochs=3"], tmp_path))
    assert_same_run(whole, run)


def test_resuming_a_finished_run_changes_nothing(finished, tmp_path):
    assert_same_run(finished, resume(shutil.copytree(finished, tmp_path / "copy")))


def test_a_run_with_no_epochs_resumes_and_can_be_given_some(small, finished, tmp_path):
    untrained = rows(train(*small, "stages.supervised.epochs=0", "stages.irl.epochs=0", f"run_dir={tmp_path}"))
    assert rows(resume(tmp_path)) == untrained
    assert rows(resume(tmp_path, "stages.supervised.epochs=3", "stages.irl.epochs=3")) == rows(finished)


def test_a_row_cut_short_by_a_crash_is_dropped(small, finished, tmp_path):
    train(*small, f"run_dir={tmp_path}", "stages.irl.epochs=1")
    with (tmp_path / "metrics.csv").open("a") as file:
        file.write("4,20,irl,1.5\n1")
    assert_same_run(finished, resume(tmp_path, "stages.irl.epochs=3"))


@pytest.mark.parametrize(("step", "what"), [(13, "weight"), (14, "gradient"), (15, "gradient")])
def test_values_that_are_not_finite_stop_the_run_and_reach_no_checkpoint(small, finished, tmp_path, step, what):
    def spoil(module):
        if what == "weight":
            module.policy.output.weight.data.fill_(torch.nan)
        module.policy.output.weight.register_hook(lambda gradient: gradient * torch.nan)

    with pytest.raises(ErrandsError, match="finite"):
        train(*small, f"run_dir={tmp_path}", callbacks=[AtStep(step, spoil)])
    assert checkpoint(tmp_path)["global_step"] == 12
    assert_same_run(finished, resume(tmp_path))


def test_a_full_disk_keeps_the_last_checkpoint(small, finished, tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_disk(module):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))

    try:
        with pytest.raises(OSError, match="too large"):
            train(*small, f"run_dir={tmp_path}", callbacks=[AtStep(13, fill_disk)])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert checkpoint(tmp_path)["global_step"] == 12
    assert not list(tmp_path.rglob("*partial*"))
    assert_same_run(finished, resume(tmp_path))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_a_resumable_run(small, tmp_path, number):
    run = tmp_path / "run"
    process = start([*TRAIN, *small, "stages.irl.epochs=100000", f"run_dir={run}"], tmp_path)
    wait_for(lambda: (run / "checkpoints" / "last.ckpt").exists() or process.poll() is not None)
    process.send_signal(number)
    output = finish(process, succeeds=False)
    assert "resume=true" in output and "Traceback" not in output
    epochs = f"stages.irl.epochs={len(rows(run)) + 1}"
    assert_same_run(train(*small, epochs, f"run_dir={tmp_path / 'whole'}"), resume(run, epochs))


def train_on_one_thread(*overrides):
    torch.set_num_threads(1)
    train(*overrides)


@pytest.mark.slow
def test_twenty_kills_at_random_moments_some_during_a_save(small, tmp_path):
    context, chance = multiprocessing.get_context("forkserver"), random.Random(0)
    context.set_forkserver_preload(["errands.training", "torch._dynamo"])
    run, torn = tmp_path / "run", 0
    settings = [*small, "stages.supervised.epochs=8", "model.hidden_size=96"]
    train(*settings, "stages.irl.epochs=0", "stages.supervised.epochs=1", f"run_dir={run}")
    for attempt in range(20):
        logged = (run / "metrics.csv").stat().st_mtime_ns
        longer = [*settings, "stages.irl.epochs=100000", f"run_dir={run}", "resume=true"]
        process = context.Process(target=train_on_one_thread, args=longer)
        process.start()
        try:
            wait_for(lambda logged=logged: (run / "metrics.csv").stat().st_mtime_ns != logged)
            time.sleep(chance.uniform(0, 0.3))
            if attempt % 2:
                wait_for(lambda: any(run.glob("checkpoints/.*partial*")), pause=0)
        finally:
            process.kill()
            process.join()
        torn += any(run.glob("checkpoints/.*partial*"))
        assert checkpoint(run)["global_step"] > 0 < checkpoint(run, "best")["global_step"]
    assert torn
    epochs = f"stages.irl.epochs={len(rows(run))}"
    assert_same_run(train(*settings, epochs, f"run_dir={tmp_path / 'whole'}"), resume(run, epochs))
    assert not list(run.rglob("*partial*"))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seed=1", "seed was 42 and is now 1"),
        ("rewards.lcs.mode=fixed", "rewards.lcs.mode was learned and is now fixed"),
        ("stages.supervised.epochs=4", "stages.supervised.epochs was 3 and is now 4"),
        ("stages.irl.epochs=1", "has done 6 epochs"),
        ("logger.wandb.project=other", "logger.wandb.project was errands and is now other"),
    ],
)
def test_other_settings_are_refused_by_name(finished, override, message):
    before = (finished / "config.yaml").read_text()
    with pytest.raises(InputError, match=message):
        resume(finished, override)
    assert (finished / "config.yaml").read_text() == before


@pytest.mark.parametrize(("split", "name"), [("train", "training examples"), ("val", "validation examples")])
def test_data_may_move_but_not_change(finished, own_corpus, tmp_path, split, name):
    run = shutil.copytree(finished, tmp_path / "copy")
    resume(run, f"data.root={own_corpus}")
    path = own_corpus / f"{split}.jsonl"
    path.write_text(path.read_text().replace('"description": "', '"description": "Now ', 1))
    with pytest.raises(InputError, match=f"Changed since the run began: {name}\\.$"):
        resume(run)


def test_two_processes_cannot_train_in_one_folder(finished):
    with RunFolder(finished).lock(), pytest.raises(InputError, match="Another process"):
        resume(finished)


def test_there_must_be_something_to_resume_or_settings_to_start_from(tmp_path):
    with pytest.raises(InputError, match="no run to resume"):
        errands.train(f"run_dir={tmp_path}", "resume=true")
