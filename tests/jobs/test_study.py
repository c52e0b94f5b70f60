"""`errands study`. Every rating here is made up by a rule, to check the arithmetic."""

import csv
import io
import json
import math
import re

import pytest

from envs.errors import InputError
from tests.jobs.made_up import MARKUP, errands, made_up_run, task

ANSWERS = [f"{name}_{side}" for name in ("relatedness", "human_likeness", "task_completion") for side in (1, 2)]
ANSWERS.append("preference")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The programs say whose they are, so that a test can rate them without the key. The runs spell differently."""
    folder = tmp_path_factory.mktemp("runs")
    spellings = {"baseline": "[open] <old> <{}>", "candidate": "[Open] <new> (1) <{}> (1)"}
    return [
        made_up_run(folder / name, [task(n, [line.format(n)], description=f"{MARKUP}\r{n}") for n in range(60)])
        for name, line in spellings.items()
    ]


@pytest.fixture
def study(runs, tmp_path):
    errands("study", "export", *runs, f"--out={tmp_path / 'study'}")
    return tmp_path / "study"


def sheets(study):
    return sorted(study.glob("sheets/*.csv"))


def read(sheet):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(sheet, rows, encoding="utf-8", **dialect):
    with sheet.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)


def fill(study, wins=144):
    """The baseline gets 1, 2 and 3, and the candidate 5, 4 and 3. The candidate is preferred in the first rows."""
    for sheet in sheets(study):
        rows = read(sheet)
        for row in rows:
            new, old = (1, 2) if "<new>" in row["program_1"] else (2, 1)
            for name, low in (("relatedness", 1), ("human_likeness", 2), ("task_completion", 3)):
                row[f"{name}_{old}"], row[f"{name}_{new}"] = low, 6 - low
            row["preference"], wins = new if wins > 0 else old, wins - 1
        save(sheet, rows)


def score(*arguments):
    result = errands("study", "score", *arguments, "--format=csv")
    return {name: cells for name, *cells in csv.reader(io.StringIO(result.stdout))}, result.stderr


def test_sheets_are_blind_balanced_and_shuffled(study):
    assert len(sheets(study)) == 5
    for path in (study / "sheets").iterdir():
        assert not re.search("baseline|candidate", path.name + path.read_text(encoding="utf-8"))
    filled = list(map(read, sheets(study)))
    orders = [tuple(row["description"] for row in rows) for rows in filled]
    sides = [tuple("<new>" in row["program_1"] for row in rows) for rows in filled]
    assert len(set(orders)) == len(set(sides)) == 5 and {len(set(order)) for order in orders} == {50}
    assert len(set(map(frozenset, orders))) == 1 and {sum(side) for side in sides} == {25}
    assert len({row["item"] for rows in filled for row in rows}) == 250
    for row in filled[0]:
        number = row["description"].removeprefix(f"'{MARKUP}\n")
        assert {row["program_1"], row["program_2"]} == {f"[Open] <{which}> <{number}>" for which in ("old", "new")}
        assert list(row)[4:] == ANSWERS and not any(row[column] for column in ANSWERS)


def test_the_seed_decides_the_sheets(runs, study, tmp_path):
    for seed in (0, 1):
        errands("study", "export", *runs, f"--seed={seed}", f"--out={tmp_path / str(seed)}")
    same, other = (list(map(read, sheets(tmp_path / seed))) for seed in "01")
    assert list(map(read, sheets(study))) == same
    assert {row["description"] for row in same[0]} != {row["description"] for row in other[0]}


def test_filled_sheets_give_the_table_and_its_binomial_test(study):
    fill(study)
    table, notes = score(study)
    tail = sum(math.comb(250, wins) for wins in range(144, 251)) / 2**250
    assert table["Criterion"][:2] == ["baseline", "candidate"]
    means = [table[name][:3] for name in ("Relatedness", "Human-likeness", "Task completion")]
    assert means == [["1.0", "5.0", "250"], ["2.0", "4.0", "250"], ["3.0", "3.0", "250"]]
    assert list(map(float, table["Preference count"])) == pytest.approx([106, 144, 250, 2 * tail, tail])
    # Two raters always prefer the candidate and two never do, so the third, with 44 of 50, decides each task.
    assert table["Tasks won by majority"][:3] == ["6", "44", "50"]
    assert notes == "250 of 250 rows have answers, on 5 of 5 sheets.\n"
    markdown = errands("study", "score", study / "key.json", "--format=markdown").stdout
    assert "| Preference count | 106 | 144 | 250 | 0.019 | 0.0095 |" in markdown


def test_sheets_count_the_same_however_a_spreadsheet_saved_them(study, tmp_path):
    fill(study)
    clean, (first, second, third, fourth, fifth) = score(study), map(read, sheets(study))
    (returned := tmp_path / "returned").mkdir()
    save(returned / "Ünal.CSV", first[::-1], "utf-8-sig", delimiter=";", lineterminator="\r\n")
    shouted = [
        {f" {name.upper().replace('_', ' ')} ": f" {cell.upper()}" for name, cell in row.items()} for row in second
    ]
    save(returned / "b.tsv", [*shouted, dict.fromkeys(shouted[0], "")], delimiter="\t")
    decimals = [row | {name: f"{row[name]},0" for name in ANSWERS} | {"description": "#NAME?"} for row in third]
    save(returned / "c.csv", [dict(reversed(row.items())) | {"notes": "hard"} for row in decimals])
    merged = [*fourth, {name: name for name in fourth[0]}, *fifth]
    save(returned / "d.csv", [{name: row[name] for name in ("item", *ANSWERS)} for row in merged])
    (returned / "~$d.xlsx").write_text("lock")
    assert score(study, returned, returned / "d.csv") == clean


def test_blanks_and_ties_are_left_out_and_counted(study):
    fill(study, wins=250)
    rows = read(sheets(study)[0])
    rows[0]["relatedness_2"], rows[1]["preference"], rows[2]["preference"] = "", " Tie.", "N/A"
    rows[3] |= dict.fromkeys(ANSWERS, "")
    rows[4]["task_completion_1"], rows[4]["task_completion_2"] = "\uff13", "3.00E+00"
    rows[4]["preference"] = f"Program {rows[4]['preference']}"
    save(sheets(study)[0], rows)
    table, notes = score(study, sheets(study)[0])
    assert (table["Relatedness"][:3], table["Human-likeness"][2]) == (["1.0", "5.0", "48"], "49")
    assert table["Task completion"][:3] == ["3.0", "3.0", "49"]
    assert table["Preference count"][:3] == ["0", "47", "47"]
    assert re.search(
        r"49 of 250 rows .* 1 of 5 sheets.*\n.*blanks: 2, first at .*sheet-1.csv:2\..*\nTies.*: 1\.", notes
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"relatedness_1": "6"}, "relatedness_1 is '6'"),
        ({"human_likeness_2": "3,5"}, "human_likeness_2 is '3,5'"),
        ({"preference": "A"}, "preference is 'A', and must be 1, 2 or tie"),
        ({"preference": "3"}, "preference is '3'"),
        ({"item": ""}, "the row has no item"),
        ({"item": "aeiou"}, "the item 'aeiou' is not in this study's key"),
        ({"program_2": "[Open] <other>"}, "program_2 is not the one"),
    ],
)
def test_an_unclear_row_is_named(study, change, message):
    fill(study)
    rows = read(sheet := sheets(study)[1])
    save(sheet, [rows[0], rows[1] | change])
    with pytest.raises(InputError, match=f"sheet-2.csv:4: {message}"):  # each row takes two lines
        score(study)


def test_unclear_files_are_named(runs, study, tmp_path):
    with pytest.raises(InputError, match="any answers yet"):
        score(study)
    fill(study)
    rows, copy = read(sheets(study)[0]), tmp_path / "copy.csv"
    save(copy, rows)
    with pytest.raises(InputError, match=r"copy.csv:2: .* also answered at .*sheet-1.csv:2"):
        score(study, study / "sheets", copy)
    save(copy, [{name: cell for name, cell in rows[0].items() if name != "preference"}])
    with pytest.raises(InputError, match=r"copy.csv:1: .*'preference'"):
        score(study, copy)
    errands("study", "export", *runs[::-1], f"--out={tmp_path / 'swapped'}")
    with pytest.raises(InputError, match="not in this study's key"):
        score(tmp_path / "swapped", study / "sheets")
    (study / "sheets" / "sheet-3.xlsx").write_text("workbook")
    with pytest.raises(InputError, match=r"sheet-3.xlsx: .*Save it as CSV"):
        score(study)
    (study / "key.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="has format 2"):
        score(study)


def test_an_export_never_overwrites_filled_sheets(runs, study):
    fill(study)
    before = {path: path.read_bytes() for path in study.rglob("*.*")}
    with pytest.raises(InputError, match="not an empty folder"):
        errands("study", "export", *runs, f"--out={study}")
    assert {path: path.read_bytes() for path in study.rglob("*.*")} == before


def test_a_study_needs_two_runs_with_tasks_in_common(runs, tmp_path):
    out = f"--out={tmp_path / 'study'}"
    first, twin = (made_up_run(tmp_path / name, [task("x"), task("y")]) for name in "ab")
    for arguments, message in (
        ([first, first], "two different runs, not 1"),
        ([first, runs[0]], "no task in common"),
        ([first, twin, "--differing"], "the same program for every task"),
    ):
        with pytest.raises(InputError, match=message):
            errands("study", "export", *arguments, out)
    other = made_up_run(tmp_path / "c", [task("x"), task("y", [])])
    assert "Drew 1 of 1 tasks" in errands("study", "export", first, other, "--differing", out).stdout
    (row,) = read(sheets(tmp_path / "study")[0])
    assert {row["program_1"], row["program_2"]} == {"[Open] <a>", "(no commands)"}
