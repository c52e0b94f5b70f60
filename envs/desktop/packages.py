"""The Debian packages that the desktop runs on."""

import shutil
import subprocess
from collections.abc import Iterable

from envs.errors import InputError

BASE = (
    "adwaita-icon-theme",
    "at-spi2-core",
    "bubblewrap",
    "dbus-daemon",
    "fonts-dejavu-core",
    "librsvg2-common",
    "openbox",
    "xvfb",
)
"""The sandbox, display, bus and window manager."""


def installed_versions(packages: Iterable[str]) -> dict[str, str]:
    """The upstream version of each package that is installed: "7.4.7" for Debian's "4:7.4.7-1+deb12u1"."""
    if shutil.which("dpkg-query") is None:
        return {}
    fields = "--showformat=${Package} ${db:Status-Status} ${source:Upstream-Version}\n"
    listing = subprocess.run(["dpkg-query", "--show", fields, *packages], capture_output=True, text=True).stdout
    rows = map(str.split, listing.splitlines())
    return {row[0]: row[2] for row in rows if row[1] == "installed"}


def require(packages: Iterable[str]) -> None:
    """Raise `InputError`, naming all that are missing."""
    wanted = sorted(set(packages))
    versions = installed_versions(wanted)
    if missing := [package for package in wanted if package not in versions]:
        raise InputError(
            "The desktop needs Debian packages that are not installed. Run:\n"
            f"sudo apt-get install --no-install-recommends {' '.join(missing)}"
        )
