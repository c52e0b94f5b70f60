"""The whole chain on a QEMU guest under software emulation: learner, cache, relay, agent and snapshot restore."""

import asyncio
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from envs.commands import Command
from envs.errors import EnvironmentFailure
from envs.protocol import Verdict, World
from envs.remote.access import Address, read_token
from envs.remote.resetting.qemu import QemuSnapshot
from envs.remote.verify import service_problems
from tests.jobs.conftest import one_thread  # noqa: F401
from tests.jobs.support import assert_same_run, train
from tests.remote.services import report, until

pytestmark = pytest.mark.slow

TASKS = {
    "Make the file a.": ["[Make] <a>"],
    "Make the file b.": ["[Make] <b>"],
    "Make the files a and b.": ["[Make] <a>", "[Make] <b>"],
    "Make the file a, then remove it.": ["[Make] <a>", "[Remove] <a>"],
    "Make the file b, then remove it.": ["[Make] <b>", "[Remove] <b>"],
}


def pack_guest(folder):
    """An initial RAM disk with BusyBox, the agent and its token."""
    tree = folder / "tree"
    for name in ("bin", "dev"):
        (tree / name).mkdir(parents=True)
    shutil.copy(shutil.which("busybox"), tree / "bin")
    Path(shutil.copy(Path(__file__).with_name("guest.sh"), tree / "init")).chmod(0o755)
    (tree / "token").write_text(read_token(folder / "agent-token", create=True) + "\n")
    names = "\n".join(str(path.relative_to(tree)) for path in sorted(tree.rglob("*")))
    packed = subprocess.run(["cpio", "-oH", "newc"], input=names.encode(), cwd=tree, capture_output=True, check=True)
    (folder / "initrd").write_bytes(packed.stdout)


@pytest.fixture
def guest(tmp_path_factory):
    """The folder with a running guest's sockets and console."""
    if not (kernel := os.environ.get("ERRANDS_TEST_KERNEL")):
        pytest.skip("set ERRANDS_TEST_KERNEL to an x86-64 Linux kernel, and install QEMU, cpio and a static BusyBox")
    folder = tmp_path_factory.mktemp("guest")
    pack_guest(folder)
    subprocess.run(["qemu-img", "create", "-qf", "qcow2", "snapshots.qcow2", "1M"], cwd=folder, check=True)
    command = "qemu-system-x86_64 -accel tcg -m 96 -nodefaults -display none -no-reboot -initrd initrd"
    command += " -serial file:console -serial unix:agent,server=on,wait=off -qmp unix:qmp,server=on,wait=off"
    command += " -drive if=none,format=qcow2,file=snapshots.qcow2"
    boot = ["-kernel", Path(kernel).resolve(), "-append", "console=ttyS0 quiet panic=-1"]
    (folder / "console").touch()
    with subprocess.Popen([*command.split(), *boot], cwd=folder, stdin=subprocess.DEVNULL) as machine:
        try:
            until(lambda: "agent ready" in (folder / "console").read_text() or machine.poll() is not None, 180)
            assert machine.poll() is None, (folder / "console").read_text()
            yield folder
        finally:
            machine.kill()


def test_training_on_a_guest_that_is_restored_at_every_reset(services, guest, tmp_path):
    def requests(op=""):
        """As the guest itself reports them."""
        return (guest / "console").read_text().count(f"request {op}")

    resets = services.spawn("env", "reset-service", "qemu", "--qmp", f"unix:{guest}/qmp", "--save", "--port", 0)
    links = ["--agent", f"unix:{guest}/agent", "--agent-token-file", guest / "agent-token"]
    relay = services.spawn("env", "relay", *links, "--reset-service", resets.address, "--port", 0)
    cache = services.spawn(
        "cache", "serve", "--connect", relay.address, "--store", services.store, "--port=0", "--recheck=0"
    )

    learner, world = services.learner(cache, patience=60), World.of(None)
    make_a, make_b, remove_a = Command("make", ("a",)), Command("make", ("b",)), Command("remove", ("a",))
    assert learner.check(world, (make_a,), [make_b], observation=True) == [Verdict(observation="ab")]
    assert learner.check(world, (), [remove_a], observation=True) == [Verdict(0, "there is no such file", None, "")]
    assert requests("reset") == 2

    tasks = tmp_path / "tasks.jsonl"
    tasks.write_text(
        "".join(json.dumps({"description": text, "program": lines}) + "\n" for text, lines in TASKS.items())
    )
    settings = ["experiment=debug", "data=files", f"data.train={tasks}", "data.val_share=0.2", "decoding.max_length=4"]
    settings += ["stages.irl.epochs=4", "stages.irl.samples=8", "logger.wandb.mode=disabled", "trainer.accelerator=cpu"]
    settings += ["backend=remote", f"backend.address={cache.address}"]
    first = train(*settings, f"run_dir={tmp_path / 'first'}")
    cold, reached = report(cache.address).counts, requests()
    assert requests("execute") == cold.commands > 15 and requests("reset") == cold.resets > 7
    assert_same_run(first, train(*settings, f"run_dir={tmp_path / 'second'}"))
    assert requests() == reached and report(cache.address).counts.hits > cold.hits

    assert service_problems(services.learner(relay, patience=60)) == []
    with pytest.raises(EnvironmentFailure, match="QEMU refused 'loadvm absent'"):
        asyncio.run(QemuSnapshot(Address(str(guest / "qmp"), None), "absent").restore())
