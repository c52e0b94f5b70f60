"""`errands report`, as far as it can be judged without a browser."""

import csv
import json
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from envs.errors import InputError
from errands.report import breakdown
from errands.report.history import History
from errands.report.listing import align
from errands.report.tasks import as_tasks
from errands.runs import RunFolder
from rewards.similarity import lcs
from tests.jobs.made_up import MARKUP, STORED, errands, made_up_run, report, task
from tests.jobs.support import rows, train

PROGRAMS = st.lists(st.sampled_from(["[A]", "[B] <x>", "[B] <y>", "[C] <x> <y>"]), max_size=9)


def column(table, name):
    return [row[table[0].index(name)] for row in table[1:]]


def test_alignment_pairs_commands_whatever_their_instances():
    program, expert = ["[A] <x> (1)", "[B] <x> (1)", "[C] <x> (1)"], ["[D] <x> (1)", "[E] <x> (1)", "[B] <x> (2)"]
    assert align(program, expert) == [(0, 0, False), (None, 1, False), (1, 2, True), (2, None, False)]


@given(PROGRAMS, PROGRAMS)
def test_alignment_shows_every_command_once_and_agrees_with_the_metric(program, expert):
    steps = align(program, expert)
    for side, lines in enumerate((program, expert)):
        assert [step[side] for step in steps if step[side] is not None] == list(range(len(lines)))
    pairs = [(program[ours], expert[theirs]) for ours, theirs, paired in steps if paired]
    assert all(ours == theirs for ours, theirs in pairs)
    assert len(pairs) == round(lcs(program, expert) * max(len(program), len(expert)))


@given(st.lists(st.integers(0, 40), max_size=60))
def test_length_ranges_are_few_ordered_and_true_to_their_labels(lengths):
    groups = breakdown.by_length(as_tasks([task(n, expert=["[A]"] * n) for n in lengths], "test"))
    found = [sorted(len(each.expert) for each in group) for group in groups.values()]
    assert [length for group in found for length in group] == sorted(lengths) and len(groups) <= 7
    assert list(groups) == [" to ".join(dict.fromkeys((str(group[0]), str(group[-1])))) for group in found]


def test_the_tables_break_scores_down_and_set_runs_side_by_side(tmp_path):
    def tasks(third):
        return [
            task(1, ["[Grab] <tea_bag>"], activity="Tea", mean_lcs=0.2, fail_index=0, reason="the tea bag is far"),
            task(2, ["[A]", "[Grab] <e>"], activity="Tea", mean_lcs=0.5, fail_index=1, reason="the e is far"),
            task(3, expert=["[A]"] * 3, **third),
        ]

    first = made_up_run(tmp_path / "x" / "run", tasks({"task_completion": 0.25}))
    second = made_up_run(tmp_path / "y" / "run", tasks({"mean_lcs": 0.8, "fail_index": 0, "reason": "locked"}))
    page = report(tmp_path, first, second, first)
    assert column(page.tables["runs"], "Mean LCS") == ["0.567", "0.500"]
    assert page.tables["activities"][0][:4] == ["Activity", "Tasks", "Mean LCS x/run", "Mean LCS y/run"]
    tea, other = ["2", "0.350", "0.350", "0.000", "0.000", "n/a", "n/a"], ["1", "1.000", "0.800", "1.000", "0.000"]
    assert page.tables["activities"][1:] == [["Tea", *tea], ["(none)", *other, "0.250", "n/a"]]
    assert page.tables["lengths"][1:] == [["1", *tea], ["3", *other, "0.250", "n/a"]]
    assert page.tables["failures"][1:] == [["the … is far", "2", "2"], ["locked", "0", "1"]]
    assert [len(each["attempts"]) for each in page.listing["tasks"]] == [2, 2, 2]
    assert "different tasks" not in page.text


def test_runs_on_other_tasks_are_flagged_and_never_paired_by_id_alone(tmp_path):
    runs = [made_up_run(tmp_path / "runs" / name, [task(1, description=name)]) for name in "ab"]
    page = report(tmp_path, runs[0].parent)
    assert "different tasks" in page.text and [each["description"] for each in page.listing["tasks"]] == ["a", "b"]


def test_text_stays_text_and_the_page_points_nowhere_else(tmp_path):
    lines = [f"[Write] <{MARKUP}>"]
    tasks = [task(MARKUP, lines, lines, description=MARKUP, activity=MARKUP, fail_index=0, reason=MARKUP)]
    run = made_up_run(tmp_path / "<img id=planted>", tasks)
    (run / "metrics.csv").write_text("epoch,stage,weight/<img id=planted> $\\x$\n0,irl,1\n")
    page = report(tmp_path, run)
    assert not [tag for tag, attributes in page.elements if attributes.get("id") == "planted"]
    assert page.listing["tasks"][0]["description"] == page.tables["activities"][1][0] == MARKUP
    addresses = [attributes[name] for _, attributes in page.elements for name in ("src", "href") if name in attributes]
    assert {address[0] if address[0] == "#" else address[:5] for address in addresses} == {"#", "data:"}


def test_a_trained_run_needs_neither_its_data_nor_torch(finished, tmp_path):
    run = shutil.copytree(finished, tmp_path / "moved")
    (run / "config.yaml").write_text((run / "config.yaml").read_text().replace("corpus", "gone"))
    code = "import sys; sys.modules['torch'] = None; from errands.cli import main; main()"
    subprocess.run([sys.executable, "-c", code, "report", "moved", "--out=first.html"], cwd=tmp_path, check=True)
    page, best = report(tmp_path, run), max(rows(run)[::-1], key=lambda row: row["val/mean_lcs"])
    assert (tmp_path / "first.html").read_text(encoding="utf-8") == page.text
    assert column(page.tables["runs"], "Mean LCS") == [f"{best['val/mean_lcs']:.3f}"]
    assert f"best at epoch {best['epoch'] + 1:.0f};" in page.text and len(page.listing["tasks"]) == 5
    for name, weight in json.loads((run / "reward_weights.json").read_text()).items():
        assert f"{name}</span> {weight:.3f}" in page.text
    history = History.of(RunFolder(run))
    assert history.curves["val/mean_lcs"] == [(row["epoch"] + 1, row["val/mean_lcs"]) for row in rows(run)]
    assert history.irl_from == 4 and sum(tag == "img" for tag, _ in page.elements) == 7
    with pytest.raises(InputError, match=r"Cannot evaluate moved: .*gone"):
        report(tmp_path, run, "split=test")


def test_other_settings_and_other_checkpoints_are_evaluated(finished, tmp_path):
    run = shutil.copytree(finished, tmp_path / "run")
    stored = report(tmp_path, run)
    assert column(report(tmp_path, run, "split=test").tables["runs"], "Tasks") == ["4 test"]
    outdated = json.loads((run / "validation.json").read_text()) | {"checkpoint": "other", "predictions": [task(1)]}
    (run / "validation.json").write_text(json.dumps(outdated))
    assert report(tmp_path, run).listing == stored.listing


def test_a_folder_without_stored_predictions_is_evaluated(corpus, tmp_path):
    run = shutil.copytree(STORED, tmp_path / "run")
    (run / "config.yaml").write_text((run / "config.yaml").read_text().replace("root: null", f"root: {corpus}"))
    assert report(tmp_path, run).listing["tasks"][0]["id"] == "make-tea-7"


def test_a_run_with_no_environment_and_no_epochs_claims_nothing_ran(corpus, finished, tmp_path, capsys):
    run = train(
        "experiment=retrieval",
        "env=none",
        f"data.root={corpus}",
        "logger.wandb.mode=disabled",
        f"run_dir={tmp_path / 'run'}",
    )
    summary = capsys.readouterr().out
    assert "[Walk]" in summary and "(runs)" not in summary and "executability" not in summary
    page = report(tmp_path, run)
    assert set(page.tables) == {"runs", "lengths", "activities"} and "Executability" not in page.text
    assert all(set(each["attempts"][0]) == {"run", "steps", "lcs"} for each in page.listing["tasks"])
    assert "img" not in dict(page.elements)
    both = report(tmp_path, run, finished).tables
    assert column(both["runs"], "Executability")[0] == "n/a" and ["env", "none", "household"] in both["settings"]
    (compared,) = csv.DictReader(errands("compare", run, "--format=csv").stdout.splitlines())
    assert compared["executability"] == "" and float(compared["mean_lcs"]) > 0


def test_a_runs_own_code_is_not_executed(finished, tmp_path):
    run, marker = shutil.copytree(finished, tmp_path / "run"), tmp_path / "executed"
    (run / "own.py").write_text(f"open({str(marker)!r}, 'w').close()")
    (run / "config.yaml").write_text(
        (run / "config.yaml").read_text().replace("env: household", f"env: {run}/own.py:make")
    )
    assert len(report(tmp_path, run).listing["tasks"]) == 5
    with pytest.raises(InputError, match="trust_code=true"):
        report(tmp_path, run, "split=test")
    assert not marker.exists()


def test_a_run_that_has_only_begun_shows_its_curves(tmp_path):
    run = made_up_run(tmp_path / "run", [])
    (run / "validation.json").unlink()
    (run / "metrics.csv").write_text("epoch,stage,train/supervised_loss\n0,supervised,2.5\n1,superv")
    page = report(tmp_path, run)
    assert "no checkpoint yet" in page.text and dict(page.elements)["img"]["alt"] == "Supervised loss, by epoch"


@pytest.mark.parametrize(
    ("name", "content", "argument", "message"),
    [
        ("run.json", "[", "split=val", "run.json"),
        ("metrics.csv", "epoch,stage\n0,irl\nx,irl\n", "split=val", "metrics.csv:3"),
        ("metrics.csv", "epoch,stage\n0,irl,1\n", "split=val", "metrics.csv:2"),
        ("validation.json", '{"format": 1', "split=val", "validation.json"),
        ("validation.json", '{"format": 2}', "split=val", "has format 2"),
        ("notes", "", "elsewhere", "not a run folder"),
        ("notes", "", "out=scores", "does not apply"),
        ("notes", "", "splat=test", "Did you mean 'split'"),
        ("notes", "", "--out=run/config.yaml", "--out names the page"),
    ],
)
def test_mistakes_are_named_and_leave_the_last_page(tmp_path, monkeypatch, name, content, argument, message):
    monkeypatch.chdir(tmp_path)
    (made_up_run(tmp_path / "run", [task(1)]) / name).write_text(content)
    (tmp_path / "report.html").write_text("kept")
    with pytest.raises(InputError, match=message):
        errands("report", "run", argument)
    assert (tmp_path / "report.html").read_text() == "kept"
