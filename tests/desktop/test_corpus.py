"""The help corpus: extraction, derived goals, splits and gold."""

import random
from itertools import combinations

import pytest

from datamodules.help import corpus, documents, extraction, sentences
from datamodules.help.annotations import Cut, load_gold
from datamodules.help.goals import cut_to_goal
from datamodules.help.splits import SHARES, draw_splits, load_splits
from envs.desktop.view import GRAMMAR
from envs.desktop.worlds import world_names
from envs.errors import InputError

PAGE = """<html><body><p>Before the list.</p><ol>
<li><p>Choose <span class="switchinline"><span hidden id="MAC1" class="MAC">Apple</span><span hidden
id="default1"><span class="emph">Shed</span></span></span> - Seeds &amp; Bulbs. A list   opens.</p></li>
<li><p>Click <span class="switchinline"><span hidden class="CALC">Count</span><span hidden class="WRITER">Sow</span>
</span></p><div class="note"><p>An aside.</p></div><table><tr><td><p>Icon</p></td></tr></table></li>
</ol><ol><li><p>Rest.</p></li></ol></body></html>"""


def by_id(kind):
    return {document.id: document for split in SHARES for document in documents(split, kind)}


def test_extraction_gives_the_plain_text_that_a_reader_sees(tmp_path):
    (page := tmp_path / "page.html").write_text(PAGE)
    first = ("Choose Shed - Seeds & Bulbs.", "A list opens.")
    assert extraction.procedures(page, "WRITER") == [(*first, "Click Sow"), ("Rest.",)]
    assert extraction.procedures(page, "CALC")[0] == (*first, "Click Count")


def test_sentences_end_at_stops_and_line_breaks_only():
    text = 'Pick one, e.g. Beans. Choose Sow... Now type "1.5". Then wait\n\n click OK'
    assert sentences(text) == ("Pick one, e.g. Beans.", 'Choose Sow... Now type "1.5".', "Then wait", "click OK")
    assert sentences(" \n") == ()


@pytest.mark.parametrize(
    ("text", "dialog", "expected"),
    [
        ("Choose Shed - Seeds.", True, "Open the Seeds dialog."),
        ("Kneel and choose Shed - Seeds - Beans.", True, "Kneel and open the Seeds dialog and go to Beans."),
        ("Choose Shed - Seeds to open the list.", True, "Choose Seeds to open the list."),
        ("Choose Shed - Seeds.", False, "Choose Seeds."),
    ],
)
def test_a_path_is_cut_to_its_goal(text, dialog, expected):
    goal = text.index("Seeds")
    assert cut_to_goal(text, Cut(0, text.index("Shed"), (goal, goal + 5), dialog, (0,))) == expected


def test_gold_is_valid_and_marked():
    gold = load_gold()
    assert gold.labels == "model-labelled" and len({one.id for one in gold.documents}) == len(gold.documents) >= 120
    for one in gold.documents:
        assert one.world in world_names() and one.lines
        assert not any(GRAMMAR.problem(GRAMMAR.read(line)) for line in one.lines)


def test_splits_follow_their_rule_and_share_no_page_or_program():
    gold, splits = load_gold().documents, load_splits()
    assert splits == draw_splits(gold) == draw_splits(gold[::-1]) != draw_splits(gold, seed=1)
    place = {name: split for split, names in splits.items() for name in names}
    assert len(place) == sum(map(len, splits.values())) == len(gold)
    for one, other in combinations(gold, 2):
        assert place[one.id] == place[other.id] or (one.page != other.page and one.lines != other.lines)
    assert {split: len(names) / len(gold) for split, names in splits.items()} == pytest.approx(SHARES, abs=0.04)


def test_the_derived_set_hides_menus_and_keeps_the_gold(installed_help):
    steps, derived = by_id("steps"), by_id("high_level")
    assert len(steps) == len(load_gold().documents) > len(derived) > 100
    for name, document in derived.items():
        written = steps[name]
        assert document.gold == written.gold and document.sentences != written.sentences
        assert sum(map(sum, document.unnamed)) > sum(map(sum, written.unnamed))
        assert document.natural_gap == written.natural_gap == any(map(any, written.unnamed))
    example = derived["swriter/guide/background.html#1"]
    assert example.sentences[1] == "Open the Paragraph dialog." and example.unnamed[1] == (True, False)


def test_absent_or_changed_help_names_the_package_and_version(tmp_path, monkeypatch):
    monkeypatch.setattr(extraction, "HELP_ROOT", tmp_path)
    corpus._text.cache_clear()
    with pytest.raises(InputError, match=r"No such file.*libreoffice-help-en-us, version 7\.4\.7"):
        documents("val")
    for annotation in load_gold().documents:
        (tmp_path / annotation.page).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / annotation.page).write_text(PAGE)
    with pytest.raises(InputError, match=r"not the text that was annotated.*version 7\.4\.7"):
        documents("val")


def test_a_misspelt_split_or_kind_is_refused():
    with pytest.raises(InputError, match="Did you mean 'val'"):
        documents("valid")
    with pytest.raises(InputError, match="Did you mean 'high_level'"):
        documents("val", "high")


@pytest.mark.slow
@pytest.mark.parametrize("world", world_names())
def test_gold_replays_in_each_world(installed_help, desktop, world):
    name = random.Random(0).choice([one.id for one in load_gold().documents if one.world == world])
    document = by_id("steps")[name]
    assert desktop.check(document.world, document.program[:-1], document.program[-1:])[0].reason is None
