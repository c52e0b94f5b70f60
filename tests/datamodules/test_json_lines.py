import json
import re

import pytest

from datamodules.corpus import open_corpus
from envs.commands import Command
from envs.errors import InputError
from envs.example import Example
from envs.protocol import World

GOOD = '{"id": "a", "description": "Go to the café", "program": ["[Walk] <Dining Room> (1)"], "world": {"scene": 1}}'


def corpus_of(folder, content):
    (folder / "train.jsonl").write_bytes(content if isinstance(content, bytes) else content.encode())
    return open_corpus("starter", folder, None)


def test_the_packaged_corpus_reads_in_full(environment):
    corpus = open_corpus("starter", None, None)
    assert corpus.splits == ("train", "val", "test")
    for split in corpus.splits:
        examples = corpus.examples(split, environment)
        assert len(examples) == corpus.size(split) > 0
        assert all(example.program and example.world and example.activity for example in examples)


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n"), ("\n \n", "\n\n")])
def test_files_as_people_save_them(tmp_path, environment, start, newline):
    corpus = corpus_of(tmp_path, start + newline.join([GOOD, '{"description": "Sit\u2028down", "notes": 1}', ""]))
    assert corpus.size("train") == 2
    assert corpus.examples("train", environment) == [
        Example("a", "Go to the café", (Command("walk", ("dining_room",)),), World.of({"scene": 1})),
        Example("train-2", "Sit\u2028down"),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (b'{"description": "x"', "one JSON object"),
        (b'["x"]', "Expected `object`"),
        (b'{"id": "b"}', "description is missing or empty"),
        (b'{"description": 3}', "must be text, not 3"),
        (b'{"description": "caf\xe9"}', "not UTF-8"),
        (b'{"description": "x", "world": ' + b"[" * 100_000, "one JSON object"),
        ({"description": " \u00a0"}, "description is missing or empty"),
        ({"description": "x " * 2001}, "2,001 words"),
        ({"id": "a"}, "'a' is already used at"),
        ({"programm": []}, "Did you mean 'program'"),
        ({"Description": "b"}, "'description' is given twice"),
        ({"program": [["Sleep"]]}, "list of strings"),
        ({"program": ["[Sleep]"] * 1001}, "1,001 commands"),
        ({"program": ["[Sleep]", "[put] <cup> (1)"]}, "command 2: unknown action 'put'"),
        ({"program": ["[Grab]"]}, "takes 1 object"),
        ({"world": {"scene": 99}}, "no scene 99"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_row_is_reported_with_file_and_line(tmp_path, environment, row, message):
    line = row if isinstance(row, bytes) else json.dumps({"description": "x"} | row).encode()
    corpus = corpus_of(tmp_path, GOOD.encode() + b"\n\n" + line)
    with pytest.raises(InputError, match=rf"train\.jsonl:3: .*{re.escape(message)}"):
        corpus.examples("train", environment)


def test_input_at_the_limits_is_kept_whole(tmp_path, environment):
    row = {"description": " ".join(["x"] * 2000), "program": ["[Sleep]"] * 1000}
    [example] = corpus_of(tmp_path, json.dumps(row)).examples("train", environment)
    assert (example.description, len(example.program)) == (row["description"], 1000)


def test_without_an_environment_any_action_and_world_will_do(tmp_path):
    corpus = corpus_of(tmp_path, '{"id": 7, "description": "x", "program": ["[Copy] <A b>"], "world": {"scene": 99}}')
    assert corpus.examples("train", None) == [Example("7", "x", (Command("copy", ("A b",)),), World.of({"scene": 99}))]


def test_unlabelled_programs_are_never_parsed(tmp_path, environment):
    corpus = corpus_of(tmp_path, GOOD + '\n{"description": "y", "program": 5}\n{"description": "z"}')
    assert [example.id for example in corpus.examples("train", environment, stop=1)] == ["a"]
    assert corpus.examples("train", environment, start=1, stop=2, programs=False) == [Example("train-2", "y")]


def test_slices_cannot_share_an_id(tmp_path):
    with pytest.raises(InputError, match="already used"):
        corpus_of(tmp_path, f"{GOOD}\n{GOOD}").examples("train", None, start=1)


def test_other_splits_may_be_broken_or_absent(tmp_path):
    (tmp_path / "val.jsonl").write_bytes(b"\xff")
    corpus = corpus_of(tmp_path, GOOD)
    assert corpus.splits == ("train", "val")
    assert len(corpus.examples("train", None)) == 1
    with pytest.raises(InputError, match="no 'test' split"):
        corpus.size("test")


def test_a_folder_uses_the_starter_apartment_unless_it_has_its_own(tmp_path):
    assert corpus_of(tmp_path, GOOD).root == open_corpus("starter", None, None).root
    (tmp_path / "resources").mkdir()
    assert corpus_of(tmp_path, GOOD).root == tmp_path


def test_wrong_settings_are_named(tmp_path):
    for arguments, message in [
        (("virtualhom", None, None), "Did you mean 'virtualhome'"),
        (("starter", tmp_path / "absent", None), "no folder"),
        (("starter", tmp_path, None), "has no train"),
        (("starter", None, tmp_path / "splits.json"), "applies to data=virtualhome"),
        (("virtualhome", tmp_path, None), "has no programs/withoutconds"),
    ]:
        with pytest.raises(InputError, match=message):
            open_corpus(*arguments)
