"""Scoring programs that came from another system."""

import json
import shutil

import pytest

import errands
from envs.errors import InputError
from lightning_modules.metrics import SCORES

OPEN = ["[Walk] <aquarium> (1)", "[Open] <aquarium> (1)"]
TASKS = f"""id,description,program
a,Open the aquarium,{"; ".join(OPEN)}
b,Feed the fish,{"; ".join(OPEN)}
c,Sleep,[Sleep]
d,Get some air,[Walk] <window>; [Open] <window>
"""


@pytest.fixture
def score(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tasks.csv").write_text(TASKS)

    def score(rows, *settings, name="llm.jsonl"):
        (tmp_path / name).write_text(rows if isinstance(rows, str) else "\n".join(map(json.dumps, rows)))
        return errands.evaluate(f"predictions={name}", "data=files", "data.test=tasks.csv", "split=test", *settings)

    return score


def records(folder):
    return {row["id"]: row for row in map(json.loads, (folder / "predictions.jsonl").read_text().splitlines())}


def test_bad_lines_fail_and_missing_tasks_score_nothing(score, tmp_path, capsys):
    metrics = score(
        [
            {"id": "a", "program": "1. [WALK] <aquarium> (1)\n2. [Open] <aquarium> (1)"},
            {"id": "b", "program": [OPEN[0], "aquarium"]},
            {"id": "z", "program": OPEN},
            {"id": "d", "program": None},
        ]
    )
    rows = records(tmp_path / "scores" / "llm-test")
    assert [(row["mean_lcs"], row["executability"]) for row in rows.values()] == [(1, 1), (0.5, 0), (0, 0), (0, 0)]
    assert (rows["b"]["fail_index"], rows["b"]["program"][1], rows["c"]["ending"]) == (1, "aquarium", "missing")
    assert (metrics["tasks"], metrics["mean_lcs"], metrics["executability"]) == (4, 0.375, 0.25)
    assert (metrics["edit_distance"], metrics["task_completion"]) == pytest.approx((0.625, 1 / 3))
    assert (metrics["missing_ids"], metrics["unknown_ids"]) == (["c", "d"], ["z"])
    warnings = capsys.readouterr().err
    assert "2 ('c', 'd')" in warnings and "1 ('z')" in warnings and "llm.jsonl:2: cannot read 'aquarium'" in warnings

    again = score((tmp_path / "scores" / "llm-test" / "predictions.jsonl").read_text())
    assert {name: again[name] for name in SCORES} == {name: metrics[name] for name in SCORES}


def test_a_table_without_ids_is_matched_by_description(score):
    metrics = score(f"Description;Program\r\nfeed the fish!;{' '.join(OPEN)}\r\nSleep;[]\r\n", name="llm.csv")
    assert (metrics["mean_lcs"], metrics["executability"], metrics["missing_ids"]) == (0.25, 0.5, ["a", "d"])


def test_without_an_environment_there_is_no_executability(score):
    metrics = score([{"id": "a", "program": OPEN}], "env=none")
    assert metrics["mean_lcs"] == 0.25 and "executability" not in metrics


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"id": "a", "program": OPEN}] * 2, r"llm\.jsonl:2: the task 'a' already has a program, at .*llm\.jsonl:1"),
        ([{"id": "val-1", "program": OPEN}], "no program for any test task. It names 'val-1', and the tasks are 'a'"),
        ([{"id": "a", "description": "Sleep", "program": OPEN}], "'a' is described as 'Open the aquarium'"),
        ([{"id": "a", "program": OPEN, "prediction": []}], "not 'prediction'"),
        ([{"program": OPEN}], "needs the 'id' or the 'description'"),
        ([{"id": "a", "plan": OPEN}], "has no programs"),
        ([{"id": "a", "program": OPEN * 501}], "1,002 commands"),
    ],
)
def test_a_file_that_cannot_be_scored_rightly_is_refused(score, tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        score(rows)
    assert not (tmp_path / "scores").exists()


def test_a_runs_own_predictions_get_its_metrics_and_are_never_overwritten(finished, tmp_path):
    run = shutil.copytree(finished, tmp_path / "run")
    own, out = tmp_path / "own", tmp_path / "out"
    expected = errands.evaluate(f"run_dir={run}", "decoding.max_length=3", f"out={own}")
    settings = (f"run_dir={run}", f"predictions={own / 'predictions.jsonl'}")
    metrics = errands.evaluate(*settings, f"out={out}")
    assert expected["cut_short"] > 0
    assert {name: metrics[name] for name in SCORES} == pytest.approx({name: expected[name] for name in SCORES})
    assert records(out) == records(own)

    with pytest.raises(InputError, match="would overwrite"):
        errands.evaluate(*settings, f"out={own}")
    with pytest.raises(InputError, match="of a run"):
        errands.evaluate(f"run_dir={run}", f"predictions={out / 'predictions.jsonl'}", f"out={own}")
    assert json.loads((own / "metrics.json").read_text()) == expected
