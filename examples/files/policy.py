"""A small policy, to start your own from."""

import torch
from torch import Tensor, nn

from errands import ModelConfig, SimplePolicy


class BagOfWords(SimplePolicy):
    """Chooses from the description's strongest features, the last command and all commands so far."""

    def build(self, config: ModelConfig, dimension: int, choices: int) -> None:
        size = config.hidden_size
        self.words = nn.Sequential(nn.LayerNorm(dimension), nn.Linear(dimension, size), nn.ReLU())
        self.commands = nn.Embedding(choices, size)
        self.choose = nn.Sequential(nn.Linear(3 * size, size), nn.ReLU(), nn.Linear(size, choices))

    def read(self, words: Tensor, mask: Tensor) -> Tensor:
        return (self.words(words) * mask[..., None]).amax(1)

    def next_logits(self, text: Tensor, codes: Tensor) -> Tensor:
        done = self.commands(codes)
        return self.choose(torch.cat([text, done[:, -1], done.mean(1)], 1))
