"""The two backward passes that are written out, against torch's own."""

import torch
from torch import nn
from torch.nn import functional

from lightning_modules.policies.inventory import chosen_log_probs
from lightning_modules.policies.packed import Packing, recur


def assert_same_values_and_gradients(found, expected, inputs):
    torch.testing.assert_close(found, expected, atol=1e-5, rtol=1e-4)
    outer = torch.randn_like(expected)
    ours, theirs = (torch.autograd.grad(values, inputs, outer) for values in (found, expected))
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)


def test_the_packed_recurrence_is_an_lstm():
    torch.manual_seed(0)
    lstm, lengths = nn.LSTM(5, 7), [3, 1, 9, 3, 6]
    flat, start = torch.randn(sum(lengths), 5, requires_grad=True), torch.randn(5, 7, requires_grad=True)
    expected = [
        lstm(one, (first[None], torch.zeros(1, 7)))[0] for one, first in zip(flat.split(lengths), start, strict=True)
    ]
    packing = Packing(torch.tensor(lengths), flat.device)
    gates = functional.linear(flat, lstm.weight_ih_l0, lstm.bias_ih_l0 + lstm.bias_hh_l0)[packing.source]
    found = recur(gates, lstm.weight_hh_l0, packing, start)
    assert_same_values_and_gradients(found, torch.cat(expected), [flat, start, *lstm.parameters()])


def test_chosen_log_probabilities_are_minus_the_cross_entropy_even_where_they_underflow():
    torch.manual_seed(0)
    states, table = (torch.randn(rows, 4, requires_grad=True) for rows in (30, 11))
    scaled, codes = torch.linspace(0.1, 60, 30)[:, None], torch.randint(11, (30,))
    expected = -functional.cross_entropy(states * scaled @ table.T, codes, reduction="none")
    assert expected.min() < -110
    assert_same_values_and_gradients(chosen_log_probs(states * scaled, table, codes), expected, [states, table])
