"""Which tokens may come next within a command."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor, nn

from envs.errors import InputError
from lightning_modules.policies.base import END
from lightning_modules.policies.factored.vocabulary import NOTHING, SPECIAL, Parts
from lightning_modules.policies.language_model.spelling import Spelling, Tokens

DONE = 0
"""The node at which the command is known. Its one edge leads back to it."""


class _Word(NamedTuple):
    name: str
    tokens: Tokens
    target: int
    gain: int


class _Edge(NamedTuple):
    number: int
    """Among the edges of its node."""
    target: int
    gain: int


class Trie(nn.Module):
    """Each path from `root` to DONE starts one valid command, or is the end token. Its `gains` add up to the code.

    All actions share the nodes of their arguments. A path stops as soon as only one command can follow from it.
    """

    first: Tensor
    """[nodes]: where each node's edges start."""
    counts: Tensor
    """[nodes]"""
    alphabet: Tensor
    """The distinct tokens on the edges."""
    letters: Tensor
    """[edges]: each one's token, as a place in `alphabet`."""
    targets: Tensor
    """[edges]"""
    gains: Tensor
    """[edges]"""

    def __init__(self, spelling: Spelling) -> None:
        super().__init__()
        self._nodes: list[dict[int, _Edge]] = [{spelling.end[0]: _Edge(0, DONE, 0)}]
        self._depths = [0]
        self.root = self._grow_commands(spelling)
        self.depth = self._depths[self.root]
        counts = list(map(len, self._nodes))
        edges = [edge for node in self._nodes for edge in node.values()]
        alphabet, letters = torch.tensor([token for node in self._nodes for token in node]).unique(return_inverse=True)
        tables = {
            "first": [0, *accumulate(counts[:-1])],
            "counts": counts,
            "alphabet": alphabet,
            "letters": letters,
            "targets": [edge.target for edge in edges],
            "gains": [edge.gain for edge in edges],
        }
        for name, table in tables.items():
            self.register_buffer(name, torch.as_tensor(table), persistent=False)

    def edges(self, nodes: Tensor, numbers: Tensor) -> Tensor:
        """The edge with each number at each node, or the node's last if it has too few."""
        return self.first[nodes] + torch.minimum(numbers, self.counts[nodes] - 1)

    def log_probs(self, nodes: Tensor, logits: Tensor) -> Tensor:
        """[..., most edges]: `logits` [..., alphabet] normalised over the edges of `nodes` [...], then -inf."""
        counts = self.counts[nodes][..., None]
        numbers = torch.arange(int(counts.max()), device=nodes.device)
        allowed = logits.gather(-1, self.letters[self.edges(nodes[..., None], numbers)]).float()
        return allowed.masked_fill(numbers >= counts, -torch.inf).log_softmax(-1)

    def path(self, tokens: Tokens) -> list[tuple[int, int]]:
        """The node and the edge's number at each of a command's tokens, until the command is known."""
        node = self.root
        path: list[tuple[int, int]] = []
        while node != DONE:
            edge = self._nodes[node][tokens[len(path)]]
            path.append((node, edge.number))
            node = edge.target
        return path

    def _grow_commands(self, spelling: Spelling) -> int:
        vocabulary = spelling.vocabulary
        per_first, per_action, per_second = vocabulary.join(Parts(*torch.eye(3, dtype=torch.long))).tolist()

        def objects(target: int, gain: int) -> int:
            return self._grow(
                [
                    _Word(name, spelling.argument(name, last=target == DONE), target, number * gain)
                    for number, name in enumerate(vocabulary.objects, start=SPECIAL)
                ]
            )

        by_arity = (
            (DONE, NOTHING * (per_first + per_second)),
            (objects(DONE, per_first), NOTHING * per_second),
            (objects(objects(DONE, per_second), per_first), 0),
        )
        words = [_Word("the end of a program", spelling.end, DONE, END)]
        for number, (action, arity) in enumerate(vocabulary.arities.items()):
            target, gain = by_arity[arity]
            words.append(_Word(action, spelling.action(action), target, gain + number * per_action))
        return self._grow(words)

    def _grow(self, words: Sequence[_Word], shared: int = 0) -> int:
        """A new node that tells apart `words`, whose first `shared` tokens are the same."""
        groups: dict[int, list[_Word]] = {}
        for word in sorted(words, key=lambda word: word.tokens):
            groups.setdefault(word.tokens[shared], []).append(word)
        edges: dict[int, _Edge] = {}
        for number, (token, (word, *others)) in enumerate(groups.items()):
            complete = len(word.tokens) == shared + 1
            if complete and others:
                raise InputError(
                    f"The language model's tokenizer cannot tell '{word.name}' from '{others[0].name}'. "
                    "Rename one, or choose another model.language_model."
                )
            if complete or (word.target == DONE and not others):
                edges[token] = _Edge(number, word.target, word.gain)
            else:
                edges[token] = _Edge(number, self._grow([word, *others], shared + 1), 0)
        self._nodes.append(edges)
        self._depths.append(1 + max(self._depths[edge.target] for edge in edges.values()))
        return len(self._nodes) - 1
