"""Reading a user's own files."""

import csv
import io
import json
import re
import shutil
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from configs.schema import DataConfig
from datamodules.corpus import configured_corpus
from datamodules.corpus.json_lines import STARTER
from datamodules.corpus.listing import split_commands
from datamodules.corpus.rows import Row
from datamodules.corpus.splitting import hold_out, wording
from envs.client import Client
from envs.commands import Command, Grammar
from envs.errors import InputError
from envs.example import Example
from envs.household import Household
from envs.household.grammar import GRAMMAR
from envs.protocol import World

HOUSEHOLD = Household(STARTER)
WALK, SWITCH = Command("walk", ("television",)), Command("switchon", ("television",))
OFF = [{"is_off": ["television", 1]}]
TABLE = [
    ["id", "description", "program", "scene", "preconditions"],
    ["7", 'Café first; then the "big" TV, please', "[Walk] <television> (1)\n[SwitchOn] <television> (1)", "apartment"],
    ["b", "=1+1", "[Walk] <television> (1)", "", json.dumps(OFF)],
    ["c", "Take a nap", "", "", ""],
]
EXAMPLES = [
    Example("7", TABLE[1][1], (WALK, SWITCH), World.of({"scene": "apartment", "open": True})),
    Example("b", "=1+1", (WALK,), World.of({"scene": None, "preconditions": OFF})),
    Example("c", "Take a nap"),
]


def table(rows=TABLE, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def saved(folder, content, name="my.csv"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def corpus_of(*scored, **settings):
    return configured_corpus(DataConfig("files", **{key: str(value) for key, value in settings.items()}), *scored)


def read(path, environment=HOUSEHOLD, **settings):
    return corpus_of(test=path, **settings).examples("test", environment)


def program_of(tmp_path, cell):
    return read(saved(tmp_path, table([["description", "program"], ["x", cell]])))[0].program


FORMS = {
    "clean.csv": table(),
    "excel.CSV": "\ufeff" + table(delimiter=";").replace("\n", "\r\n"),
    "mac.csv": table().replace("\n", "\r"),
    "tabs.tsv": table(delimiter="\t"),
    "quoted.csv": table(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "header.csv": table([[f" {name.upper()} " for name in TABLE[0]], *TABLE[1:]]),
    "titled.csv": "sep=;\nMy tasks\n\n" + table(delimiter=";"),
    "gaps.csv": table([TABLE[0], [], TABLE[1], [""] * 5, [" "], *TABLE[2:], [""] * 7]),
    "pandas.csv": table([[index or "", *row] for index, row in enumerate(TABLE)]),
    "notes.csv": table([[note, *row] for note, row in zip(("Author", "a", "b", "c"), TABLE, strict=True)]),
    "accents.csv": unicodedata.normalize("NFD", table()),
    "fenced.csv": f"```csv\n{table()}```\n",
    "python.csv": table([*TABLE[:2], [*TABLE[2][:4], repr(OFF)], TABLE[3]]),
    "curly.csv": table([*TABLE[:2], [*TABLE[2][:4], "[{\u201cis_off\u201d: [\u201ctelevision\u201d, 1]}]"], TABLE[3]]),
}
OBJECTS = [
    {"ID": 7.0, "Description": TABLE[1][1], "program": TABLE[1][2], "scene": "apartment"},
    {"id": "b", "description": "=1+1", "program": [TABLE[2][2]], "preconditions": OFF},
    {"id": "c", "description": "Take a nap", "program": None, "world": None},
]
FORMS |= {"lines.jsonl": "\n".join(map(json.dumps, OBJECTS)), "array.json": json.dumps(OBJECTS, indent=2)}


@pytest.mark.parametrize("name", FORMS)
def test_files_as_people_save_them_give_the_same_examples(tmp_path, name):
    assert read(saved(tmp_path, FORMS[name], name)) == EXAMPLES


@pytest.mark.parametrize(
    "cell",
    [
        "<char0> [WALK] <Television> (1)\n\n<char0> [switchon] <television>",
        "<char0> [Walk] <television> <char0> [SwitchOn] <television>",
        "[Walk] <television> (1); [SwitchOn] <television> (1);",
        "[Walk] <television> (1) -> [SwitchOn] <television> (1).",
        "[Walk] <television> (1)\\n[SwitchOn] <television> (1)",
        "1. [Walk] <television> (1)\nStep 2: [SwitchOn]\u00a0<television> (1)",
        "```\n- [Walk] <television> (1)\n- [SwitchOn] <television> (1)\n```",
        '["[Walk] <television> (1)", "[SwitchOn] <television> (1)"]',
        "['[Walk] <television> (1)'\n '[SwitchOn] <television> (1)']",
    ],
)
def test_programs_as_people_list_them(tmp_path, cell):
    assert program_of(tmp_path, cell) == (WALK, SWITCH)


ARGUMENTS = st.lists(st.text("a<>[] ;,(1).\n", max_size=6), max_size=2).map(tuple)


@given(st.lists(st.builds(Command, st.sampled_from(["copy", "move"]), ARGUMENTS, st.just(())), min_size=1, max_size=4))
def test_splitting_a_line_never_cuts_into_a_free_text_argument(commands):
    lines = [Grammar().write(command) for command in commands]
    assert split_commands("; ".join(lines)) == tuple(lines)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,plan\nGo,[Sleep]", ":1: expected a header"),
        ("description,programs\nGo,[Sleep]", ":1: unknown name 'programs'. Did you mean 'program'?"),
        ("description,program,Program\nGo,,", ":1: 'program' is given twice"),
        ("description,plan\nGo,[Sleep]", ":2: neither this example nor any other has a program"),
        ("description,program\n", " has no examples"),
        ('description,program\nGo,"[Sleep]\n[WakeUp]"\nGo, now,[Sleep]', ":4: the row has more cells"),
        ('description,program\n"Go,[Sleep]\nSit,[Sleep]', ':2: a cell that starts with " must end'),
        ("description,program\nGo,[Sleep]\n[Walk] <bed> (1)", ":3: the row has no program, and its description holds"),
        ("description,program\nGo,[Sleep]\nGo;[Walk] <bed> (1)", ":3: the row has no program"),
        ("description,program\nGo,[Sleep]\n,[Sleep]", ":3: the description is missing"),
        ("description,program\nGo,[Sleep]; [put] <cup>", ":2: command 2: unknown action 'put'"),
        ("description,program\nGo,[Sleep] and [WakeUp]", ":2: command 1: cannot read"),
        ("description,program\nGo,[Walk] <bed> 2)", ":2: command 1: cannot read"),
        ("description,program\nGo," + "[Sleep]" * 1001, ":2: the program has 1,001 commands"),
        ("description,program,world\nGo,[Sleep],kitchen", ":2: 'world' must be JSON"),
        ("description,program,world,scene\nGo,[Sleep],{},1", ":2: give either"),
        ("description,program,scene\nGo,[Sleep],3.0", "has no scene 3; its scenes: apartment. Numbered scenes need"),
        ("description,program,preconditions\nGo,[Sleep],[1]", ":2: precondition 1"),
        ("id,description,program\na,Go,[Sleep]\na,Sit,[Sleep]", ":3: the id 'a' is already used at"),
        (b"description,program\ncaf\xe9,[Sleep]", ":2: not UTF-8"),
    ],
    ids=lambda value: "" if "\n" in str(value) else str(value),
)
def test_what_is_ambiguous_is_refused_with_its_line_and_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"my\.csv.*{re.escape(message)}"):
        read(saved(tmp_path, content))


def test_wrong_settings_are_named(tmp_path):
    path = saved(tmp_path, table())
    for data, message in [
        (DataConfig("files"), "data.train=my.csv"),
        (DataConfig(train=str(path)), "Add data=files"),
        (DataConfig("files", train=str(tmp_path / "absent.csv")), "no file or folder"),
        (DataConfig("files", train=str(tmp_path)), r"no \.txt files"),
        (DataConfig("files", train=str(saved(tmp_path, "", "my.xlsx"))), "Save it as"),
        (DataConfig("files", test=str(path)), "no 'train' split"),
    ]:
        with pytest.raises(InputError, match=message):
            configured_corpus(data).size("train")


def test_another_domain_keeps_its_arguments_and_worlds(tmp_path):
    path = saved(
        tmp_path, table([["description", "program", "world"], ["x", "[Copy] <A b.txt> <[c];d>", '["A b.txt"]']])
    )
    assert read(path, None) == [Example("test-1", "x", (Command("copy", ("A b.txt", "[c];d")),), World.of(["A b.txt"]))]


def test_the_default_scene_serves_only_rows_that_give_none(tmp_path):
    worlds = [example.world.value for example in read(saved(tmp_path, table()), None, scene=3)]
    assert worlds == [
        {"scene": "apartment", "open": True},
        {"scene": 3, "preconditions": OFF},
        {"scene": 3, "open": True},
    ]


def test_a_folder_of_text_files(tmp_path):
    saved(tmp_path, "\ufeffTV\r\nTurn on the [big] TV\r\n\r\n<char0> [WALK] <television> (1.417)\r\n", "t/a/one.TXT")
    saved(tmp_path, "Take a nap", "t/two.txt")
    saved(tmp_path, b"\xff", "t/._two.txt")
    saved(tmp_path, "", "t/more.csv")
    corpus = corpus_of(test=tmp_path / "t")
    assert corpus.examples("test", HOUSEHOLD) == [
        Example("a/one", "Turn on the [big] TV", (Command("walk", ("television",), ("1.417",)),), None, "TV"),
        Example("two", "Take a nap"),
    ]
    assert "'more.csv'" in corpus.notes()[0]
    saved(tmp_path, "Bed\nSleep\n\n[Sleep]; [WakeUp]\n\n[Snore]", "t/two.txt")
    with pytest.raises(InputError, match=r"two\.txt:6: unknown action 'snore'"):
        read(tmp_path / "t")


def test_the_official_release_runs_in_its_own_graphs(virtualhome_root, tmp_path):
    release = virtualhome_root / "official_sample"
    corpus = corpus_of("test", test=release)
    household = Household(corpus.root)
    examples = corpus.examples("test", household)
    assert [len(example.program) for example in examples] == [22, 9, 8]
    assert examples[2].program[4] == Command("find", ("food_food",), ("1.1000",))
    verdicts = Client(household).run([e.world for e in examples], [e.program for e in examples])
    assert all(verdict.executable for verdict in verdicts)
    assert "food_food" in household.info.catalogue and "tea_bag" not in household.info.catalogue
    assert read(release / "executable_programs" / "TrimmedTestScene1_graph", household) == examples

    copy = shutil.copytree(release, tmp_path / "release", ignore=shutil.ignore_patterns("file274_2.json"))
    with pytest.raises(InputError, match=r"file274_2\.json"):
        read(copy, household)


def test_a_release_with_preconditions_reads_them(tmp_path):
    saved(tmp_path, "TV\nGo\n[Walk] <television>", "withoutconds/set/a.txt")
    saved(tmp_path, json.dumps(OFF), "initstate/set/a.json")
    assert read(tmp_path) == [Example("set/a", "Go", (WALK,), EXAMPLES[1].world, "TV")]


ROWS = st.lists(
    st.tuples(st.text("abA .\u2019", min_size=1, max_size=4), st.sampled_from(["[Sleep]", "[Sleep]", None]))
)


@given(ROWS, st.floats(0.01, 0.99), st.integers(0, 3))
def test_a_split_loses_no_row_and_shares_no_description(pairs, share, seed):
    rows = [Row("", str(number), *pair, None, None) for number, pair in enumerate(pairs)]
    train, val = hold_out(rows, share, seed)
    assert sorted(train + val, key=lambda row: int(row.id)) == rows
    letters = [{re.sub("[^ab]", "", row.description.lower()) for row in side} for side in (train, val)]
    assert not letters[0] & letters[1]
    assert all(row.program for row in val)
    assert not val or any(row.program for row in train)
    assert hold_out(rows[::-1], share, seed)[1] == val[::-1]


def test_the_split_has_the_share_asked_for_and_follows_its_seed():
    def val(**settings):
        corpus = configured_corpus(DataConfig("files", train=str(STARTER / "train.jsonl"), **settings))
        return {row.id for row in corpus.rows("val")}

    assert (len(val()), len(val(val_share=0.25))) == (42, 105)
    assert len(val() & val(split_seed=1)) < 15


def test_only_case_spaces_and_punctuation_are_ignored_in_a_description():
    assert wording("Don\u2019t  open the CAFE\u0301!") == wording("dont open the café")
    assert len(set(map(wording, ["\u0915\u093f", "\u0915\u093e", "\u6c34", "\u706b", "room 1", "room 2"]))) == 6


def test_one_description_cannot_be_split(tmp_path):
    with pytest.raises(InputError, match="too few different descriptions"):
        corpus_of(train=saved(tmp_path, "description,program\nGo,[Sleep]\ngo!,[WakeUp]")).size("val")


def test_objects_that_the_apartment_lacks_get_what_the_experts_need(tmp_path):
    feed = "[Walk] <kitchen>; [Find] <flakes>; [Grab] <flakes>; [Find] <tank>; [Open] <tank>; [Pour] <flakes> <tank>"
    train = saved(tmp_path, f"description,program\nFeed,{feed}\nCarry,[Find] <chair>; [Grab] <chair>")
    val = saved(tmp_path, "description,program\nRing,[Find] <bell>; [SwitchOn] <bell>", "val.csv")
    corpus = corpus_of("val", train=train, val=val, test=saved(tmp_path, b"\xff", "test.csv"))
    client = Client(Household(corpus.root))

    def runs(text):
        return client.run([World.of(None)], [tuple(map(GRAMMAR.read, text.split(";")))])[0].executable

    assert runs(feed) and runs("[Find] <chair>; [Grab] <chair>") and runs("[Find] <bell>; [SwitchOn] <bell>")
    assert not runs("[Find] <tank>; [Grab] <tank>") and not runs("[Find] <unicorn>")
    assert set(client.info.catalogue) - set(HOUSEHOLD.info.catalogue) == {"flakes", "tank"}
    assert client.info.traits["tank"] == ("CAN_OPEN", "RECIPIENT")
    assert corpus_of(train=train, val=val, root=STARTER).root == STARTER


def test_no_world_is_the_open_world_of_the_first_scene():
    program, opened = (WALK, SWITCH, SWITCH), World.of({"scene": "apartment", "open": True})
    worlds = [opened, World.of(None), HOUSEHOLD.open_world(World.of(None))]
    verdicts = Client(HOUSEHOLD).run(worlds, [program] * 3, changes=True)
    assert verdicts[0].fail_index == 2 and verdicts == verdicts[:1] * 3
