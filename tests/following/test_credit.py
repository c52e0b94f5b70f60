"""Which choices an episode's rewards are credited to."""

import pytest

from envs.commands import Command
from envs.desktop.view import View, Widget
from lightning_modules.following.credit import advantages
from lightning_modules.following.episode import Episode
from lightning_modules.following.policies import Decision
from rewards.following import Step, names

OK, HELP = Widget("button:OK", "button", "OK"), Widget("button:Help", "button", "Help")
VIEW = View("Dialog", True, (OK, HELP))


def episode(*sentences):
    """Each sentence is a list of buttons. OK is named and earns 0.85; Help is not, and costs 0.5."""
    steps, decisions = [], []
    for sentence, buttons in enumerate(sentences):
        for button in (*buttons, None):
            decisions.append(Decision(sentence, len(steps), [None, OK, HELP].index(button), 3, None, None, None))
            if button:
                match = next(iter(names("Click OK.", button)), None)
                steps.append(Step(sentence, Command("click", (button.id,)), button, match, VIEW, VIEW))
    return Episode(len(sentences), steps, decisions, None, False)


def test_a_good_click_is_not_blamed_for_the_wandering_before_it():
    found = advantages([episode([HELP, HELP, OK]), episode([])])
    assert found.tolist() == pytest.approx([-0.5 - 0.4 + 0.544, -0.5 + 0.68, 0.85, 0, 0.356])


def test_episodes_that_agree_teach_nothing():
    assert advantages([episode([OK], [HELP])] * 3).abs().max() == pytest.approx(0, abs=1e-6)


def test_a_later_sentence_counts_half():
    found = advantages([episode([], [OK]), episode([], [])])
    assert found.tolist() == pytest.approx([0.425, 0.85, 0, -0.425, -0.85])
