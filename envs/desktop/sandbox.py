"""A bubblewrap sandbox that has no network, sees only system files and writes only to its own memory."""

import json
import os
import select
import shutil
import signal
import subprocess
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from envs.errors import EnvironmentFailure, InputError

HOME = "/home/user"
UID = 1000

_ISOLATION = (
    "--unshare-all",
    "--unshare-user",
    "--die-with-parent",
    "--new-session",
    "--clearenv",
    "--cap-drop",
    "ALL",
)
_READ_ONLY = ("/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/libreoffice", "/var/cache/fontconfig")
_ACCOUNTS = {
    "/etc/passwd": f"user:x:{UID}:{UID}::{HOME}:/bin/sh\n".encode(),
    "/etc/group": f"user:x:{UID}:\n".encode(),
    "/etc/hosts": b"127.0.0.1 localhost desktop\n",
    "/etc/machine-id": b"1" * 32 + b"\n",
}
# The sandbox lasts until its standard input closes, which the death of its owner also causes.
_SUPERVISOR = (
    '(sh -c "$1" </dev/null >/run/log 2>&1; echo $? >/run/.status; mv /run/.status /run/status) & echo; read _'
)


class Sandbox:
    """Runs a shell script among `files`. No host folder is writable inside; the host looks in through `root`.

    Every process in it ends with `stop`, with the thread that made it, or when this process dies.
    """

    def __init__(self, script: str, files: Mapping[str, bytes], variables: Mapping[str, str]) -> None:
        if (bwrap := shutil.which("bwrap")) is None:
            raise InputError(
                "The desktop only runs in a sandbox, and bwrap is missing. Install the package bubblewrap."
            )
        with ExitStack() as stack:
            report, *contents = descriptors = [_memory_file(data, stack) for data in (b"", *_all(files).values())]
            self._process = subprocess.Popen(
                [
                    *(bwrap, *_ISOLATION, "--info-fd", str(report)),
                    *_layout(dict(zip(_all(files), contents, strict=True)), variables),
                    *("/bin/sh", "-c", _SUPERVISOR, "sh", script),
                ],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=descriptors,
                env={},
                start_new_session=True,
            )
            assert self._process.stdout
            if (line := self._process.stdout.readline()) != b"\n":
                complaint = (line + self._process.communicate()[0]).decode(errors="replace").strip()
                raise EnvironmentFailure(
                    f"The desktop only runs in a sandbox, which needs user namespaces and did not start: {complaint}"
                )
            pid = json.loads(os.pread(report, 4096, 0))["child-pid"]
        self._init = os.pidfd_open(pid)
        self.root = Path(f"/proc/{pid}/root")

    def status(self) -> int | None:
        """The script's exit status, or None while it runs."""
        if self._process.poll() is not None:
            raise EnvironmentFailure("The desktop's sandbox was ended from outside.")
        try:
            return int((self.root / "run/status").read_text())
        except FileNotFoundError:
            return None

    def log(self) -> str:
        """The end of what the script has printed."""
        with suppress(OSError):
            return (self.root / "run/log").read_text(errors="replace")[-400:].strip()
        return ""

    def stop(self) -> None:
        """End every process inside, and wait until they are gone."""
        if self._init < 0:
            return
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(self._init, signal.SIGKILL)
        ended = select.poll()
        ended.register(self._init, select.POLLIN)
        ended.poll()
        self._process.communicate()
        os.close(self._init)
        self._init = -1


def _all(files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {**_ACCOUNTS, **files}


def _memory_file(data: bytes, stack: ExitStack) -> int:
    descriptor = os.memfd_create("sandbox")
    stack.callback(os.close, descriptor)
    os.pwrite(descriptor, data, 0)
    return descriptor


def _layout(files: Mapping[str, int], variables: Mapping[str, str]) -> list[str]:
    options = ["--uid", str(UID), "--gid", str(UID), "--hostname", "desktop", "--proc", "/proc", "--dev", "/dev"]
    for path in _READ_ONLY:
        options += ["--ro-bind-try", path, path]
    for path in ("/usr/local", "/usr/src"):  # These can hold the user's own work.
        options += ["--tmpfs", path] if Path(path).is_dir() else []
    options += ["--dir", "/tmp", "--perms", "0700", "--dir", "/run", "--dir", HOME, "--chdir", HOME]
    for path, descriptor in files.items():
        options += ["--perms", "0644", "--file", str(descriptor), path]
    for name, value in {"HOME": HOME, "PATH": "/usr/bin:/bin", **variables}.items():
        options += ["--setenv", name, value]
    return options
