"""Commands as plain text, such as "walk kitchen; put back cup, table;", and as that text's tokens."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from tokenizers import Tokenizer

from lightning_modules.policies.base import END
from lightning_modules.policies.factored.vocabulary import Vocabulary

Tokens = tuple[int, ...]


class Spelling:
    """`arities` has each action as it is printed ("PutBack"), which shows where its words begin."""

    def __init__(self, arities: Mapping[str, int], objects: Sequence[str], tokenizer: Tokenizer, end: int) -> None:
        self.arities = dict(arities)
        self.vocabulary = Vocabulary({action.lower(): arity for action, arity in arities.items()}, objects)
        self.end = (end,)
        self._words = {action.lower(): re.sub(r"(?<=[a-z])(?=[A-Z])", " ", action).lower() for action in arities}
        self._tokens = cache(lambda text: tuple(tokenizer.encode(text.replace("_", " "), add_special_tokens=False).ids))

    def action(self, action: str) -> Tokens:
        return self._tokens(self._words[action] + ("" if self.vocabulary.arities[action] else ";"))

    def argument(self, name: str, *, last: bool) -> Tokens:
        return self._tokens(name + (";" if last else ","))

    def command(self, code: int) -> Tokens:
        if code == END:
            return self.end
        action, names, _ = self.vocabulary.command(code)
        arguments = (self.argument(name, last=place == len(names)) for place, name in enumerate(names, start=1))
        return sum(arguments, self.action(action))
