"""The driver that restores a QEMU snapshot."""

import re
from contextlib import suppress

from qemu.qmp import QMPClient, QMPError

from envs.errors import InputError
from envs.remote.access import Address
from envs.remote.wire import Unavailable


class QemuSnapshot:
    """Rolls memory and disks back to a snapshot that `savevm` made. It connects afresh, so QEMU may be restarted."""

    def __init__(self, monitor: Address, snapshot: str) -> None:
        if not monitor.local:
            raise InputError(f"QMP has no password, so it must be a Unix socket or on loopback, not {monitor}.")
        if not re.fullmatch(r"\w[\w.-]*", snapshot, re.ASCII):
            raise InputError(f"A snapshot's name is made of letters, digits and _.-, unlike '{snapshot}'.")
        self.monitor, self.snapshot = monitor, snapshot

    async def restore(self) -> None:
        await self._run(f"loadvm {self.snapshot}")

    async def save(self) -> None:
        """Make the snapshot from the machine as it is now."""
        await self._run(f"savevm {self.snapshot}")

    async def close(self) -> None:
        """The machine is not ours to stop."""

    async def _run(self, line: str) -> None:
        client, (host, port) = QMPClient(), self.monitor
        try:
            await client.connect(host if port is None else (host, port))
            # These commands print nothing when they work, and report failure only as text.
            if complaint := str(await client.execute("human-monitor-command", {"command-line": line})).strip():
                raise Unavailable(f"QEMU refused '{line}': {complaint}")
            await client.execute("cont")
        except (QMPError, EOFError) as error:
            raise Unavailable(f"QEMU at {self.monitor}: {error}") from error
        finally:
            with suppress(QMPError, EOFError, OSError):
                await client.disconnect()
