"""The package installed away from the checkout, run from a folder whose own modules have the same names as ours."""

import shutil
import site
import subprocess
import sys
import zipfile

import pytest

from tests.jobs.support import REPOSITORY, finish, start

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository of the working tree."""
    folder = tmp_path_factory.mktemp("source")
    listed = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=REPOSITORY, text=True)
    for name in listed.splitlines():
        if (REPOSITORY / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        finish(start([*git, *arguments], folder))
    return folder


def wheel(source, tmp_path):
    finish(start([sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path / "dist"], source))
    (built,) = (tmp_path / "dist").iterdir()
    top = {name.split("/")[0] for name in zipfile.ZipFile(built).namelist() if ".dist-info" not in name}
    assert top == {"configs", "datamodules", "envs", "errands", "lightning_modules", "rewards"}
    return built


def git_url(source, tmp_path):
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize(("requirement", "devices"), [(wheel, 2), (git_url, 1)])
def test_the_installed_command_trains_and_evaluates(source, tmp_path, requirement, devices):
    venv, work = tmp_path / "venv", tmp_path / "work"
    finish(start([sys.executable, "-m", "venv", "--without-pip", venv], tmp_path))
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin" / "python", "install", "--no-deps"]
    finish(start([*pip, requirement(source, tmp_path)], tmp_path))
    # The dependencies come from this environment. Its own .pth files, which may lead to the checkout, are not read.
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    (work / "envs").mkdir(parents=True)
    for name in ("rewards.py", "envs/__init__.py"):
        (work / name).write_text("raise SystemExit('the wrong module was imported')")

    errands = venv / "bin" / "errands"
    settings = ["experiment=debug", "data.train_size=32", "trainer.accelerator=cpu", f"trainer.devices={devices}"]
    assert "Reward weights" in finish(start([errands, "train", "-m", *settings, "run_dir=sweep"], work))
    assert "70 val tasks" in finish(start([errands, "evaluate", "run_dir=sweep/0"], work))
    assert str(packages) in finish(start([errands, "data", "prepare"], work))
    if requirement is wheel:
        try_another_domain(errands, shutil.copytree(REPOSITORY / "examples" / "files", tmp_path / "files"))


def try_another_domain(errands, folder):
    data = ["data=files", "data.train=tasks.jsonl", "env=envs/folder.py:Folder"]
    own = ["rewards.careful=rewards.py:careful", "policy=policy.py:BagOfWords", "trainer.accelerator=cpu"]
    assert "careful" in finish(start([errands, "train", "experiment=debug", *data, *own, "run_dir=run"], folder))
    assert "216" in finish(start([errands, "data", "inspect", *data], folder))
    finish(start([errands, "report", "run"], folder))
    assert "[MakeFolder]" in (folder / "report.html").read_text()
