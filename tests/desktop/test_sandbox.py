"""What a program in the sandbox cannot do, and that nothing of it is left behind."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from envs.desktop import Desktop, packages
from envs.desktop.sandbox import HOME, Sandbox
from envs.errors import EnvironmentFailure, InputError
from tests.desktop.conftest import needs


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def finished(script, files=None):
    needs("bubblewrap")
    sandbox = Sandbox(script, files or {}, {})
    try:
        wait_for(lambda: sandbox.status() is not None)
        yield sandbox
    finally:
        sandbox.stop()


def namespace_of(root):
    return (root.parent / "ns/pid").readlink()


def members(namespace):
    """The living processes of a PID namespace, by their host ids."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (folder / "ns/pid").readlink() == namespace and ") Z" not in (folder / "stat").read_text():
                found[int(folder.name)] = (folder / "comm").read_text().strip()
    return found


def test_writes_stay_inside_and_die_with_it(tmp_path):
    (tmp_path / "mine").write_text("kept")
    with finished(f"mkdir -p {tmp_path} && echo lost >{tmp_path}/mine && echo new >{tmp_path}/new") as sandbox:
        assert sandbox.status() == 0
        assert Path(f"{sandbox.root}{tmp_path}/mine").read_text() == "lost\n"
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"mine": "kept"}
    with finished(f"test -e {tmp_path}/mine") as sandbox:
        assert sandbox.status() == 1


def test_every_host_folder_that_it_sees_is_read_only():
    with finished("true") as sandbox:
        mounts = [line.split() for line in (sandbox.root.parent / "mounts").read_text().splitlines()]
    writable = {place for _, place, kind, options, *_ in mounts if "rw" in options.split(",") and kind != "tmpfs"}
    assert "/usr" in {mount[1] for mount in mounts}
    assert {place for place in writable if not place.startswith("/dev/")} == {"/proc"}


def test_it_sees_its_own_files_but_not_the_users_nor_their_display(tmp_path, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":77")
    (tmp_path / "diary").write_text("private")
    script = f"cat ~/note; ls -A /home /tmp; cat {tmp_path}/diary {__file__} 2>/dev/null; echo $DISPLAY; id -u"
    with finished(script, {f"{HOME}/note": b"given\n"}) as sandbox:
        assert sandbox.log().split() == ["given", "/home:", "user", "/tmp:", "1000"]


def test_it_cannot_reach_a_loopback_server_outside():
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"bash -c 'echo hello >/dev/tcp/127.0.0.1/{server.getsockname()[1]}'"
        with finished(script) as sandbox:
            assert sandbox.status() == 1 and "refused" in sandbox.log()
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
        subprocess.run(script, shell=True, check=True)  # The same line does connect from outside.
        server.settimeout(30)
        with server.accept()[0] as connection:
            assert connection.recv(9) == b"hello\n"


def test_stop_ends_a_process_that_left_its_session():
    with finished("setsid sleep 600 &") as sandbox:
        namespace = namespace_of(sandbox.root)
        wait_for(lambda: "sleep" in members(namespace).values())
    assert not members(namespace)


@pytest.mark.slow
def test_nothing_outlives_an_owner_that_is_killed(desktop):
    program = "from envs.desktop import Desktop; d = Desktop(); d.reset(None)"
    program += "; print(d._agent.instance.sandbox.root, flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        try:
            namespace = namespace_of(Path(os.fsdecode(owner.stdout.readline().strip())))
            assert {"Xvfb", "dbus-daemon", "openbox", "soffice.bin"} <= set(members(namespace).values())
        finally:
            owner.kill()
        wait_for(lambda: not members(namespace))


def test_it_refuses_to_run_without_bubblewrap(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"only runs in a sandbox.*bubblewrap"):
        Sandbox("true", {}, {})
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: no permission' >&2; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    with pytest.raises(EnvironmentFailure, match=r"only runs in a sandbox.*no permission"):
        Sandbox("true", {}, {})


def test_all_missing_packages_are_named(tmp_path, monkeypatch):
    present = {*packages.BASE, "libreoffice-gtk3", "libreoffice-writer", "libreoffice-draw"} - {"xvfb"}
    lines = [f"{name} installed 1.0" for name in present] + ["xvfb config-files 1.0", "libreoffice-calc not-installed"]
    (tmp_path / "dpkg-query").write_text("#!/bin/sh\n" + "".join(f"echo {line}\n" for line in lines))
    (tmp_path / "dpkg-query").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"recommends libreoffice-calc libreoffice-impress xvfb$"):
        Desktop()
