"""Running whole jobs on a corpus small enough to train on in a moment."""

import csv
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import torch

from errands.settings import training_settings
from errands.training import run_training

REPOSITORY = Path(__file__).parents[2]
TRAIN = [sys.executable, str(REPOSITORY / "train.py")]
EVALUATE = [sys.executable, str(REPOSITORY / "evaluate.py")]


def train(*overrides, callbacks=()):
    return run_training(training_settings([str(override) for override in overrides]), callbacks)


def start(command, cwd, **variables):
    """A process with no input and one thread, whose ranks talk over loopback."""
    loopback = socket.if_indextoname(1)
    env = os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": loopback} | variables
    return subprocess.Popen(
        list(map(str, command)),
        cwd=cwd,
        env={name: value for name, value in env.items() if value is not None},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's background jobs ignore it
    )


def finish(process, succeeds=True, timeout=300):
    try:
        output, _ = process.communicate(timeout=timeout)
    finally:
        process.kill()
    assert (process.returncode == 0) == succeeds, output
    return output


def wait_for(condition, pause=0.02):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(pause)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def checkpoint(run, name="last"):
    return torch.load(run / "checkpoints" / f"{name}.ckpt", weights_only=True)


def rows(run):
    """metrics.csv without its empty cells, and without the cache figures that depend on the process."""
    with (run / "metrics.csv").open(newline="") as file:
        return [
            {
                key: value if key == "stage" else float(value)
                for key, value in row.items()
                if value and "env/" not in key
            }
            for row in csv.DictReader(file)
        ]


def assert_same_run(first, second):
    for name in ("last", "best"):
        expected, found = checkpoint(first, name), checkpoint(second, name)
        assert expected["global_step"] == found["global_step"]
        torch.testing.assert_close(found["state_dict"], expected["state_dict"], rtol=0, atol=0)
    assert rows(first) == rows(second)
    for name in ("reward_weights.json", "samples.csv"):
        assert (first / name).read_text() == (second / name).read_text()
