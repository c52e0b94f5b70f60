"""The default recipe, and using a run through `errands.load` and `errands predict`."""

import json
import os
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import errands
from datamodules.corpus.json_lines import STARTER
from datamodules.text import TextSource
from envs.errors import InputError
from errands.cli import app
from tests.jobs.support import assert_same_run, rows, train

KETTLE = "Walk to the kitchen and switch on the kettle."
QUICK = ("model.members=1", "model.hidden_size=64", "logger.wandb.mode=disabled", "trainer.accelerator=cpu")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Trained on switching things on, in data that is then deleted and a folder that is then moved."""
    folder = tmp_path_factory.mktemp("switches")
    devices = {"train": ["kettle", "stove", "microwave", "coffee_maker", "toaster"], "val": ["oven", "dishwasher"]}
    for split, names in devices.items():
        examples = [
            {
                "description": wording.format(name.replace("_", " ")),
                "program": ["[Walk] <kitchen>", f"[Find] <{name}>", f"[SwitchOn] <{name}>"],
                "world": {"scene": "apartment"},
            }
            for name in names
            for wording in ("Walk to the kitchen and switch on the {}.", "Start the {}", "The {} should be running")
        ]
        (folder / f"{split}.jsonl").write_text("\n".join(map(json.dumps, examples)))
    short = ["stages.supervised.epochs=4", "stages.irl.epochs=2", "stages.irl.least_examples=0"]
    trained = train(*QUICK, *short, f"data.root={folder}", f"run_dir={folder / 'run'}")
    moved = shutil.move(trained, tmp_path_factory.mktemp("elsewhere"))
    shutil.rmtree(folder)
    return Path(moved)


@pytest.fixture(scope="module")
def model(run):
    return errands.load(run)


def predict(*arguments, text=None):
    return CliRunner().invoke(app, ["predict", *map(str, arguments)], input=text, catch_exceptions=False).stdout


def test_it_names_objects_that_training_never_saw(run, model):
    assert max(row.get("val/mean_lcs", 0) for row in rows(run)) > 0.9
    assert model.predict("Start the dishwasher").program[1:] == [
        "[Find] <dishwasher> (1)",
        "[SwitchOn] <dishwasher> (1)",
    ]


def test_the_open_world_lists_what_it_assumed_and_a_given_world_assumes_nothing(model):
    answer = model.predict(KETTLE, scene="apartment")
    assert answer.executable and answer.matched and "the kettle was off" in answer.assumed
    boiling = {"scene": "apartment", "preconditions": [{"is_on": ["kettle", 1]}]}
    answer = model.predict(KETTLE, world=boiling)
    assert answer.executable and not answer.assumed and "[SwitchOn] <kettle> (1)" not in answer.program


def test_without_a_constraint_a_failure_is_explained(run):
    boiling = {"scene": "apartment", "preconditions": [{"is_on": ["kettle", 1]}]}
    answer = errands.load(run, "decoding.constraint=none").predict(KETTLE, world=boiling)
    assert not answer.executable and "It fails: the kettle is already on." in str(answer)


def test_an_answer_is_the_same_alone_in_a_batch_and_however_it_was_typed(model):
    texts = [json.loads(line)["description"] for line in (STARTER / "val.jsonl").read_text().splitlines()]
    together = model.predict(texts)
    assert [answer.description for answer in together] == texts
    assert [answer.program for answer in together[::9]] == [model.predict(text).program for text in texts[::9]]
    assert (
        model.predict("Don\u2019t  wait,\u00a0START the oven").score
        == model.predict("Don't wait, start the oven").score
    )


@pytest.mark.parametrize("text", ["What is the capital of France?", "asdf qwer", "\U0001f642", "\u200b"])
def test_text_that_names_nothing_is_flagged(model, text):
    answer = model.predict(text)
    assert not answer.matched and answer.score is None and str(answer).startswith("Warning")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (" \n", {}, "empty"),
        (["Sit.", ""], {}, "instruction 2: .*empty"),
        ("go " * 2001, {}, "limit is 2,000"),
        ("x" * 300_000, {}, "limit is 2,000"),
        ("Sit.", {"scene": 3}, "no scene 3"),
        ("Sit.", {"scene": "apartment", "world": {}}, "not both"),
    ],
    ids=range(6),
)
def test_bad_requests_are_refused(model, text, options, message):
    with pytest.raises(InputError, match=message):
        model.predict(text, **options)


def test_every_word_of_a_text_longer_than_the_encoders_window_is_read(model):
    text = "and so on " * 600 + "start the dishwasher"
    (context,) = TextSource("encoder").in_context([text])
    assert context.shape == (1803, 384) and context.any(axis=1).all()
    assert model.predict(text).matched


def test_instructions_are_not_written_to_the_cache(model):
    before = set(Path(os.environ["ERRANDS_CACHE"]).rglob("*"))
    model.predict("A private matter concerning the stove")
    assert set(Path(os.environ["ERRANDS_CACHE"]).rglob("*")) == before


def test_the_command_prints_what_python_gives(run, model, tmp_path):
    assert predict(run, KETTLE) == f"{model.predict(KETTLE)}\n"
    (tmp_path / "tasks.txt").write_bytes(f"\ufeff{KETTLE}\r\n\r\nTidy the stove or the sink\r\n".encode())
    output = predict(
        run, "--file", tmp_path / "tasks.txt", "--json", "--alternatives=2", "--set=decoding.strategy=beam"
    )
    first, second = map(json.loads, output.splitlines())
    assert (first["description"], first["program"]) == (KETTLE, model.predict(KETTLE).program)
    ranked = [second, *second["alternatives"]]
    assert len({tuple(one["program"]) for one in ranked}) == len(ranked) == 3
    assert [one["score"] for one in ranked] == sorted((one["score"] for one in ranked), reverse=True)
    with pytest.raises(InputError, match="Give an instruction"):
        predict(run)


def test_a_paper_model_predicts_too(finished):
    assert errands.load(finished).predict("Make some tea").program[0] == "[Walk] <kitchen> (1)"


def test_retrieval_answers_with_the_nearest_descriptions_program(corpus, tmp_path):
    model = errands.load(train("experiment=retrieval", *QUICK[2:], f"data.root={corpus}", f"run_dir={tmp_path}"))
    examples = list(map(json.loads, (corpus / "train.jsonl").read_text().splitlines()))
    answers = model.predict([f"{example['description']} Now." for example in examples])
    assert [answer.program for answer in answers] == [example["program"] for example in examples]


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed"])
def test_the_default_recipe_resumes_exactly_and_ignores_the_test_split(corpus, own_corpus, tmp_path, precision):
    short = [f"stages.{stage}.{key}" for stage in ("supervised", "irl") for key in ("epochs=3", "least_examples=50")]
    short += [*QUICK, "model.members=2", "model.hidden_size=16", "decoding.samples=4", f"trainer.precision={precision}"]
    whole = train(*short, f"data.root={corpus}", f"run_dir={tmp_path / 'whole'}")
    (own_corpus / "test.jsonl").unlink()
    parts = [*short, f"data.root={own_corpus}", f"run_dir={tmp_path / 'parts'}"]
    train(*parts, "stages.irl.epochs=1")
    assert_same_run(whole, train(*parts, "resume=true"))
    assert rows(whole)[0]["step"] == 2 and rows(whole)[-1]["train/component/task_completion"] >= 0
