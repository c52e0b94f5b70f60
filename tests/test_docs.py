"""The manual's commands run as they are printed, and its links lead somewhere.

On each page, in order, `sh` and `python` blocks run, and a block with a `title` is saved as that file.
"""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.jobs.support import REPOSITORY, finish, start, train

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md")), *REPOSITORY.glob("examples/*/README.md")]
BLOCK = re.compile(r'^```(\w*)(?: title="(.+)")?\n((?s:.*?))^```$', re.MULTILINE)


def name(page):
    return page.relative_to(REPOSITORY).as_posix()


def anchors(page):
    headings = re.findall(r"^#+ (.+)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def runnable(page):
    return any(kind in ("sh", "python") and not title for kind, title, _ in BLOCK.findall(page.read_text()))


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        file = page.parent / target if target else page
        assert file.exists(), target
        assert not anchor or anchor in anchors(file), f"{target}#{anchor}"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The finished `runs/a` and `runs/b` that pages take for granted."""
    folder = tmp_path_factory.mktemp("runs")
    for seed, run in enumerate("ab"):
        train("experiment=debug", f"seed={seed}", "logger.wandb.mode=disabled", f"run_dir={folder / run}")
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=name)
def test_commands_run(page, runs, tmp_path):
    shutil.copytree(runs, tmp_path / "runs")
    if page.parent.parent.name == "examples":
        shutil.copytree(page.parent, tmp_path, dirs_exist_ok=True)
    else:
        for script in ("train.py", "evaluate.py"):
            shutil.copy(REPOSITORY / script, tmp_path)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for kind, title, text in BLOCK.findall(page.read_text()):
        if title:
            (tmp_path / title).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / title).write_text(text)
        elif kind in ("sh", "python"):
            command = ["bash", "-euo", "pipefail"] if kind == "sh" else [sys.executable]
            assert "Traceback" not in finish(start([*command, "-c", text], tmp_path, PATH=path))
