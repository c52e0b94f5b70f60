"""Training, scoring and predicting with a user's own files."""

import json
import re
import shutil

import pytest
from typer.testing import CliRunner

import errands
from envs.errors import InputError
from errands.assembly import open_data
from errands.cli import app
from errands.settings import training_settings
from tests.jobs.support import assert_same_run, train

QUIET = ("logger.wandb.mode=disabled", "trainer.accelerator=cpu", "data=files")
BRIEF = (*QUIET, "experiment=debug", "stages.supervised.epochs=1", "stages.irl.epochs=1")
TASKS = {
    "open the aquarium": "[Walk] <aquarium> (1); [Open] <aquarium> (1)",
    "start the treadmill": "[Walk] <treadmill> (1); [SwitchOn] <treadmill> (1)",
}
ASKS = ("Please {}", "{} now", "Can't you {}?", "Go and {}", "I {} at the café", "Just {}", "{} for me", "Do {}")
ROWS = [f"{ask.format(task)},{program}" for task, program in TASKS.items() for ask in ASKS]
CSV = "\n".join(["description,program", "Take a nap,", *ROWS, "Water the plants,"])


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "my.csv").write_text(CSV, encoding="utf-8")
    return tmp_path / "my.csv"


def data_of(*overrides):
    return open_data(training_settings([*QUIET, *overrides]))[0]


def test_the_default_recipe_learns_objects_that_the_apartment_lacks(mine, tmp_path, monkeypatch):
    fewer = ("model.members=1", "stages.supervised.epochs=5", "stages.irl.epochs=1", "stages.irl.least_examples=0")
    run = train(*QUIET, *fewer, f"data.train={mine}", f"run_dir={tmp_path / 'run'}")
    metrics = errands.evaluate(f"run_dir={run}")
    assert (metrics["tasks"], metrics["mean_lcs"], metrics["executability"], metrics["cut_short"]) == (2, 1, 1, 0)

    for change in ("data.split_seed=1", "data.val_share=0.5"):
        with pytest.raises(InputError, match="no longer give the val split"):
            errands.evaluate(f"run_dir={run}", change)

    mine.unlink()
    monkeypatch.setenv("ERRANDS_CACHE", str(tmp_path / "another machine"))
    moved = shutil.move(run, tmp_path / "moved")
    (tmp_path / "new.csv").write_text('id,description\n1,"Now, open the aquarium"\n2,start the treadmill\n')
    output = CliRunner().invoke(app, ["predict", str(moved), "--json", "--file", str(tmp_path / "new.csv")]).stdout
    answers = list(map(json.loads, output.splitlines()))
    assert ["; ".join(answer["program"]) for answer in answers] == list(TASKS.values())
    assert all(answer["executable"] for answer in answers)


def test_neither_how_a_file_was_saved_nor_a_test_file_changes_the_model(mine, tmp_path):
    text = CSV.replace("; ", " ").replace(",", ";").replace("\n", "\r\n\r\n").replace("[Walk]", "<char0> [WALK]")
    text = text.replace("'", "\u2019").replace("é", "e\u0301").replace("Go and", "Go\u00a0and")
    (tmp_path / "saved.csv").write_bytes(text.replace("description;", "Description ;").encode("utf-8-sig"))
    (tmp_path / "test.csv").write_text("description,program\nRing,[Walk] <bell>")
    clean = train(*BRIEF, f"data.train={mine}", f"run_dir={tmp_path / 'a'}")
    files = (f"data.train={tmp_path / 'saved.csv'}", f"data.test={tmp_path / 'test.csv'}")
    messy = train(*BRIEF, *files, f"run_dir={tmp_path / 'b'}")
    for run in (clean, messy):  # they quote the descriptions as typed
        (run / "samples.csv").write_text("")
    assert_same_run(clean, messy)
    assert errands.evaluate(f"run_dir={messy}", "split=test")["expert_executability"] == 1


def test_descriptions_without_programs_are_trained_on_and_never_held_out(mine, capsys):
    data = data_of(f"data.train={mine}", "seed=1")
    assert [example.description for example in data.unlabelled] == ["Take a nap", "Water the plants"]
    assert (len(data.labelled), len(data.train.examples), len(data.scored.examples)) == (14, 16, 2)
    assert "14 examples with programs and 2 without" in capsys.readouterr().err
    assert data_of(f"data.train={mine}", "seed=2").with_experts("val") == data.with_experts("val")


def test_a_val_row_needs_a_program(mine, tmp_path):
    (tmp_path / "val.csv").write_text("description,program\nRest,[Sleep]\nDream,")
    with pytest.raises(InputError, match=r"val\.csv:3: .* has no program"):
        data_of(f"data.train={mine}", f"data.val={tmp_path / 'val.csv'}").to_score("val")


def test_a_val_file_is_kept_whole_and_its_overlap_is_named(mine, tmp_path, capsys):
    (tmp_path / "val.csv").write_text("description,program\nRest,[Sleep]\nTAKE a nap.,[Sleep]")
    assert len(data_of(f"data.train={mine}", f"data.val={tmp_path / 'val.csv'}").to_score("val").examples) == 2
    assert re.search(r"also in train: 1, as\n.*val\.csv:3 and .*my\.csv:2", capsys.readouterr().err)


def test_overlap_in_a_corpus_folder_is_reported(own_corpus, capsys):
    shutil.copy(own_corpus / "train.jsonl", own_corpus / "val.jsonl")
    open_data(training_settings([f"data.root={own_corpus}"]))[0].to_score("val")
    assert "Descriptions of val that are also in train: 25" in capsys.readouterr().err


def test_a_run_on_the_official_release_predicts_in_one_of_its_graphs(virtualhome_root, tmp_path):
    release = virtualhome_root / "official_sample"
    settings = ("stages.supervised.epochs=30", "trainer.check_val_every_n_epoch=31", "decoding.constraint=open")
    run = train(*BRIEF, *settings, f"data.train={release}", f"run_dir={tmp_path / 'run'}")
    answer = errands.load(run).predict("Sit in the desk, switch on the computer and click in the browser application")
    assert answer.executable and "[SwitchOn] <computer> (1)" in answer.program
