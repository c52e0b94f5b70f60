"""What a sentence's words are worth for an object, and what they say to type."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envs.commands import Command
from envs.desktop.view import View, Widget
from envs.errors import InputError
from errands.carrying_out import instruction_sentences
from lightning_modules.following.actions import Progress
from lightning_modules.following.lookahead import LookAhead
from lightning_modules.following.model import InterfaceModel, Transition
from rewards.following import Step, names, step_rewards, worth
from rewards.spans import spans, values


def widget(name, state=None, group=""):
    role, label = name.split(":")
    return Widget(name, role, label, group, state)


def best(sentence, target):
    return max((worth(match, target, True) for match in names(sentence, target)), default=0)


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
@pytest.mark.parametrize(
    ("sentence", "name"),
    [
        ("Open the Paragraph dialog.", "item:Paragraph..."),
        ("Open the Format Cells dialog.", "item:Cells..."),
        ("Choose Edit - Find and Replace to look for a word.", "item:Find and Replace..."),
        ("Format > Character > Font Effects", "menu:Format"),
        ("Format \N{RIGHTWARDS ARROW} Character", "item:Character..."),
        ("Choose Format - Page - Borders.", "item:Page Style..."),
        ("Choose the options that you want to apply and click OK.", "button:OK"),
        ("Now press OK.", "button:OK"),
        ("Click **Cancel**.", "button:Cancel"),
        ("Then go to Borders.", "tab:Borders"),
        ("Merge the cells.", "item:Merge Cells"),
        ("Insert a page break.", "item:Page Break"),
        ('Double-click the "First Page" style.', "row:First Page"),
        ("Set the Style to Landscape.", "option:Landscape"),
        ('Choose the file type "Rich Text".', "option:Rich Text"),
        ("Do not save, but click Close.", "button:Close"),
    ],
)
def test_an_order_names_its_object_in_any_case(sentence, name, case):
    assert best(case(sentence), widget(name, group="Format")) > 0.5


@pytest.mark.parametrize(
    ("sentence", "name"),
    [
        ("Select the cells.", "item:Cells..."),
        ("Select the text.", "item:Select Text"),
        ("The Sort dialog opens.", "item:Sort..."),
        ("Do not click OK.", "button:OK"),
        ("don\u2019t click ok", "button:OK"),
        ('Type "Close" in the Find box.', "button:Close"),
        ("Press Delete.", "button:Delete"),
        ("Select \u201cPortrait\u201d or \u201cLandscape\u201d.", "radio:Portrait"),
        ("In the Position area, choose a place.", "tab:Position"),
        ("Set Columns to 4.", "item:Columns..."),
        ("Create a template that assigns LibreOffice styles.", "item:Exit LibreOffice"),
        ("Turn off formatting marks.", "menu:Formatting Mark"),
    ],
)
def test_a_mention_is_worth_nothing(sentence, name):
    assert best(sentence, widget(name)) == 0


@pytest.mark.parametrize(
    ("verb", "wanted"),
    [("Check", True), ("Select", True), ("Turn on", True), ("Clear", False), ("Remove the check mark from", False)],
)
def test_a_check_box_is_left_alone_if_it_is_as_wanted(verb, wanted):
    sentence = f"{verb} Match case."
    assert best(sentence, widget("check:Match case", wanted)) == 0
    assert best(sentence, widget("check:Match case", not wanted)) > 1


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Enter 12 as Number of copies.", [("12", "Number of copies.")]),
        ('type "rain, then sun" in the find box, and click close', [("rain, then sun", "find box")]),
        ("In the Width box, type 2.5 cm and click OK.", [("2.5 cm", "Width box")]),
        ("Set Width to 12 and Height to 5.", [("12", "Width"), ("5", "Height")]),
        ("Type the new title in the Title box.", []),
        ("In the File type box, select a format.", []),
    ],
)
def test_each_value_goes_with_its_field(sentence, expected):
    assert [(value.span.text, value.field.text) for value in values(sentence)] == expected


def test_an_instruction_is_split_at_its_steps_and_not_inside_a_quotation():
    text = '1. Open the dialog. type \u201cHi. Bye!\u201d in the Text box. Click "OK".\r\n- Set Width to 2. 3) Close it'
    steps = ["Open the dialog.", 'type "Hi. Bye!" in the Text box.', 'Click "OK".', "Set Width to 2.", "Close it"]
    assert instruction_sentences(text) == steps
    with pytest.raises(InputError, match="over 200 words"):
        instruction_sentences("Click OK and " * 67)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(["Set", "to", "type", "in", "the", "OK", '"', "-", "box", "1", ".", "İ", "(", "a"])))
def test_any_words_give_spans_of_the_sentence(tokens):
    sentence = " ".join(tokens)
    for span in () if sentence.isupper() else spans(sentence):
        assert sentence[span.start : span.stop] == span.text != ""


def test_look_ahead_foresees_what_the_reward_then_pays():
    """The text names a submenu whose entry has the same name, so stopping at the submenu earns less."""
    sentence, chain = (
        "Choose Insert - Frame.",
        [widget(name) for name in ("menu:Insert", "menu:Frame", "item:Frame...")],
    )
    views = [View("Main", False, tuple(chain[:count])) for count in (1, 2, 3, 0)]
    found = [names(sentence, chain[0])[0], None, names(sentence, chain[2])[0]]
    model, steps = InterfaceModel(), []
    for target, match, before, after in zip(chain, found, views, views[1:], strict=False):
        model.add(Transition.of(before, target, after))
        steps.append(Step(0, Command("click", (target.id,)), target, match, before, after))
    route = LookAhead(Progress([sentence], views[0]), model).through(chain[0], found[0])
    assert route.clicks == 3
    assert route.reward == pytest.approx(sum(step_rewards(steps))) == pytest.approx(2 - 3 * 0.15)
