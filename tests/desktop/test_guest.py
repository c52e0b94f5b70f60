"""A help document, followed in the QEMU guest through the relay and a snapshot reset."""

import os
import subprocess
from pathlib import Path

import pytest

from envs.desktop.view import LOOK, View
from envs.protocol import World
from tests.desktop.test_agent import program
from tests.remote.services import Services, until, unused_port

SCRIPTS = Path(__file__).parents[2] / "guest"
REPLACING_TEXT = program(
    "menu:Search",
    "menu:Search/Replace...",
    "[Type] <combo:Search for> <beans>",
    "[Type] <combo:Replace with> <peas>",
    "button:Replace All",
    "button:Close",
)
"""The steps that pluma's manual gives for finding and replacing text."""


@pytest.fixture
def guest(tmp_path):
    """The folder of a running guest, and the port of its agent."""
    if not (folder := os.environ.get("ERRANDS_TEST_GUEST")):
        pytest.skip("install QEMU, and set ERRANDS_TEST_GUEST to a folder that guest/build.sh made")
    console, port = tmp_path / "console", unused_port()
    command = [SCRIPTS / "run.sh", folder, str(port)]
    with console.open("w") as output:
        machine = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        until(lambda: b"agent ready" in console.read_bytes() or machine.poll() is not None, 600)
        assert machine.poll() is None, console.read_text()
        yield Path(folder).resolve(), port
    finally:
        machine.kill()
        machine.wait()


@pytest.mark.slow
def test_a_document_is_followed_and_undone_by_the_snapshot(guest, tmp_path):
    folder, port = guest
    with Services(tmp_path) as services:
        resets = services.spawn("env", "reset-service", "qemu", "--qmp", f"unix:{folder}/qmp", "--save", "--port", 0)
        links = ["--agent", f"127.0.0.1:{port}", "--agent-token-file", folder / "token"]
        relay = services.spawn("env", "relay", *links, "--reset-service", resets.address, "--timeout=180", "--port=0")
        learner = services.learner(relay, patience=180)

        def text_after(commands):
            [verdict] = learner.check(World.of(None), commands, [LOOK], observation=True)
            assert verdict.reason is None
            return [widget.state for widget in View.of(verdict.observation).widgets if widget.role == "text"]

        assert text_after(REPLACING_TEXT) == ["Sow the peas in May.\nLift the leeks in October."]
        assert text_after(()) == ["Sow the beans in May.\nLift the leeks in October."]


@pytest.mark.parametrize("script", ["build.sh", "run.sh"])
def test_the_scripts_refuse_a_wrong_folder(script, tmp_path):
    (tmp_path / "mine").write_text("kept")
    result = subprocess.run([SCRIPTS / script, tmp_path], capture_output=True, text=True)
    assert result.returncode == 2 and result.stderr.startswith("error: ")
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]
