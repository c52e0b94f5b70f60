"""`examples/sweep.yaml`, run offline by W&B's own agent."""

import json
import os
import sys
from pathlib import Path

import pytest
import yaml

from configs.validation import settings
from errands.settings import training_settings
from tests.jobs.support import REPOSITORY, finish, start

SWEEP = yaml.safe_load((REPOSITORY / "examples" / "sweep.yaml").read_text())

# In place of the server, this hands the agent the sweep's command and one trial.
AGENT = """
import json, sys
from wandb.wandb_agent import Agent

command, trial = json.loads(sys.argv[1])
agent = Agent(None, None, sweep_id="sweep1")
agent._sweep_command = command
agent._command_run(trial)
sys.exit(agent._run_processes[trial["run_id"]].wait())
"""


def extremes(end):
    return {key: end(rule.get("values") or (rule["min"], rule["max"])) for key, rule in SWEEP["parameters"].items()}


@pytest.mark.parametrize("end", [min, max])
def test_every_parameter_is_a_setting_with_a_valid_range(end):
    config = training_settings([f"{key}={value}" for key, value in extremes(end).items()])
    assert extremes(end).items() <= settings(config).items()


@pytest.mark.slow
def test_an_agents_trial_trains_under_its_id_and_logs_the_sweeps_metric(small, tmp_path):
    values = extremes(min)
    trial = {"run_id": "trial1", "program": SWEEP["program"], "args": {key: {"value": values[key]} for key in values}}
    fixed = [setting for setting in small if not setting.startswith("logger.")]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [sys.executable, "-c", AGENT, json.dumps([SWEEP["command"] + fixed, trial])]
    output = finish(start(command, tmp_path, PATH=path, WANDB_SWEEP_ID="sweep1", WANDB_PROJECT="swept"))
    (run,) = tmp_path.glob("runs/*")
    assert "W&B failed" not in output and json.loads((run / "run.json").read_text())["id"] == "trial1"
    assert values.items() <= settings(training_settings([f"run_dir={run}", "resume=true"])).items()
    (log,) = run.glob("wandb/offline-run-*/run-trial1.wandb")
    assert all(text.encode() in log.read_bytes() for text in (SWEEP["metric"]["name"], "sweep1", "swept", *values))
