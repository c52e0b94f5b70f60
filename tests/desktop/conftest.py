"""Fixtures for tests that need Debian packages. Each skips where its packages are absent."""

from contextlib import closing

import pytest

from datamodules.help.corpus import PACKAGE
from envs.desktop import Desktop, packages
from envs.desktop.worlds import EDITOR, OFFICE


def needs(*names):
    if missing := sorted(set(names) - set(packages.installed_versions(names))):
        pytest.skip(f"install the Debian packages {' '.join(missing)}")


def desktop_of(applications):
    needs(*packages.BASE, *(name for application in applications.values() for name in application.packages))
    return closing(Desktop(applications))


@pytest.fixture
def desktop():
    with desktop_of(OFFICE) as made:
        yield made


@pytest.fixture
def editor():
    with desktop_of(EDITOR) as made:
        yield made


@pytest.fixture
def installed_help():
    needs(PACKAGE)
