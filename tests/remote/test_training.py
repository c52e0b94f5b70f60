"""Whole training runs through a cache, each compared with the same run in one process."""

import sqlite3
import time
from contextlib import closing

import pytest
from pytorch_lightning import Callback

from envs.errors import EnvironmentFailure
from envs.household import Household
from errands.cli.check import STARTER_ROOT
from tests.jobs.conftest import corpus, one_thread, small  # noqa: F401
from tests.jobs.support import TRAIN, assert_same_run, checkpoint, finish, start, train
from tests.remote.services import report, until, unused_port


@pytest.fixture(scope="module")
def quick(small):  # noqa: F811
    return [*small, "stages.supervised.epochs=1"]


@pytest.fixture(scope="module")
def local(quick, tmp_path_factory):
    return train(*quick, f"run_dir={tmp_path_factory.mktemp('local')}")


def remote(cache, *more):
    return ["backend=remote", f"backend.address={cache.address}", *more]


def serve_cache(services, *arguments):
    return services.spawn("cache", "serve", "--store", services.store, "--port", unused_port(), *arguments)


def test_training_through_a_cache_gives_the_same_run(services, quick, local, tmp_path):
    cache = services.cache(Household(STARTER_ROOT))
    assert_same_run(local, train(*quick, *remote(cache), f"run_dir={tmp_path / 'run'}"))
    assert report(cache.address).counts.misses > 50


@pytest.mark.slow
def test_the_default_recipe_learns_the_same_through_a_cache_and_then_from_its_store_alone(services, quick, tmp_path):
    settings = [*quick, "experiment=default", "model.hidden_size=16", "stages.irl.epochs=1", "decoding.samples=8"]
    settings += [f"stages.{stage}.least_examples=0" for stage in ("supervised", "irl")]
    settings += ["trainer.check_val_every_n_epoch=1"]
    expected = train(*settings, f"run_dir={tmp_path / 'local'}")
    for name, workers in (("cold", 2), ("warm", 0)):
        cache = serve_cache(services, "--workers", workers)
        assert_same_run(expected, train(*settings, *remote(cache, "backend.patience=20"), f"run_dir={tmp_path / name}"))
        assert report(cache.address).counts.misses > 100
        cache.close()


@pytest.mark.slow
def test_two_ranks_share_one_cache(services, quick, tmp_path):
    cache, command = serve_cache(services, "--workers", 2), [*TRAIN, *quick, "trainer.devices=2"]
    finish(start([*command, "run_dir=local"], tmp_path))
    finish(start([*command, *remote(cache), "run_dir=remote"], tmp_path))
    assert_same_run(tmp_path / "local", tmp_path / "remote")
    counts = report(cache.address).counts
    assert counts.misses > 50 and counts.hits > 0


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["environment", "relay", "cache"])
def test_training_carries_on_after_a_kill_with_no_entry_lost_or_wrong(services, quick, local, tmp_path, victim):
    chain = {"environment": services.spawn("env", "serve", "--port", unused_port())}
    if victim != "environment":
        resets = services.spawn("env", "reset-service", "command", "--port", 0, "--", "true")
        links = ["--agent", chain["environment"].address, "--reset-service", resets.address]
        chain["relay"] = services.spawn("env", "relay", *links, "--port", unused_port())
    cache = chain["cache"] = serve_cache(services, "--connect", [*chain.values()][-1].address)

    def kill_and_replace():
        until(lambda: report(cache.address).counts.misses >= 20, 200)
        chain[victim].kill()
        time.sleep(0.5)
        chain[victim] = services.spawn(*chain[victim].arguments)
        return chain[victim].address and time.time()

    killing = services.later(kill_and_replace)
    run = train(*quick, *remote(cache, "backend.patience=60"), f"run_dir={tmp_path / 'killed'}")
    assert killing.result(60) < (run / "checkpoints" / "last.ckpt").stat().st_mtime + 0.1
    assert_same_run(local, run)
    for service in chain.values():
        service.kill()
    with closing(sqlite3.connect(services.store)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert_same_run(
        local, train(*quick, *remote(serve_cache(services), "backend.patience=1"), f"run_dir={tmp_path / 'again'}")
    )


@pytest.mark.slow
def test_with_nothing_reachable_training_stops_in_time_and_can_be_resumed(services, quick, local, tmp_path):
    cache, run = serve_cache(services, "--workers", 1), tmp_path / "run"

    class Outage(Callback):
        def on_train_epoch_start(self, trainer, module):
            if trainer.current_epoch == 2:
                cache.kill()

    settings = [*remote(cache, "backend.patience=1"), f"run_dir={run}"]
    with pytest.raises(EnvironmentFailure, match=r"Gave up on 127\.0\.0\.1:\d+ after 1 s: Connection refused"):
        train(*quick, *settings, callbacks=[Outage()])
    assert checkpoint(run)["epochs_done"] == 2
    output = finish(start([*TRAIN, *settings, "resume=true"], tmp_path), succeeds=False)
    assert "error: Gave up on" in output and "Traceback" not in output
    assert services.spawn(*cache.arguments).address
    assert_same_run(local, train(*settings, "resume=true"))
