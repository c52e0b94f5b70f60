"""The policy: T5 reads the description and writes the program, one allowed token at a time."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from configs.schema import Config
from datamodules.batch import Batch
from datamodules.module import TaskDataModule
from datamodules.text.words import clean
from envs.commands import Command
from envs.errors import InputError
from lightning_modules.policies.base import END, Coded, Policy, draw
from lightning_modules.policies.language_model.cache import Draft, Memory, Past, extend
from lightning_modules.policies.language_model.network import describe, load_pretrained, rebuild
from lightning_modules.policies.language_model.spelling import Spelling
from lightning_modules.policies.language_model.trie import DONE, Trie

_Pick = Callable[[Tensor, int], Tensor]
"""From every continuation's log-probability [rows, options] and the token's place, to those kept [rows, kept]."""


class State(NamedTuple):
    past: Past
    outputs: Tensor
    """[rows, width]: the decoder's output at the last token."""


class LanguageModelPolicy(Policy):
    """A command's probability is the product of its tokens', each normalised over the tokens allowed there."""

    def __init__(self, network: Any, tokenizer: Tokenizer, arities: Mapping[str, int], objects: Sequence[str]) -> None:
        super().__init__()
        self.network = network
        self.tokenizer = tokenizer
        self.spelling = Spelling(arities, objects, tokenizer, network.config.eos_token_id)
        self.trie = Trie(self.spelling)
        self.draws = self.trie.depth
        self.start_token = network.config.pad_token_id

    @classmethod
    def create(cls, config: Config, data: TaskDataModule) -> Self:
        arities, objects = data.arities, data.objects
        if max(arities.values()) > 2:
            raise InputError("policy=language_model needs actions that take at most two arguments. Use policy=lstm.")
        return cls(*load_pretrained(config.model.language_model, config.model.dropout), arities, objects)

    @classmethod
    def restore(cls, config: Config, blueprint: dict[str, Any]) -> Self:
        return cls(*rebuild(blueprint["network"], config.model.dropout), blueprint["arities"], blueprint["objects"])

    def blueprint(self) -> dict[str, Any]:
        return {
            "network": describe(self.network, self.tokenizer),
            "arities": self.spelling.arities,
            "objects": self.spelling.vocabulary.objects,
        }

    def code(self, command: Command) -> int:
        return self.spelling.vocabulary.code(command.bare())

    def command(self, code: int) -> Command:
        return self.spelling.vocabulary.command(code)

    def encode(self, batch: Batch) -> Memory:
        """T5's positions are relative, so it reads the whole of a description of any length."""
        texts = (clean(example.description) for example in batch.examples)
        tokens, counts = self._padded([self.tokenizer.encode(text).ids for text in texts])
        mask = torch.arange(tokens.shape[1], device=tokens.device) < counts[:, None]
        states = self.network.encoder(input_ids=tokens, attention_mask=mask).last_hidden_state
        return Memory(self.network.decoder, states, mask)

    def start(self, memory: Memory, tasks: Tensor) -> State:
        return State(*extend(memory, Past.empty(memory, tasks), *self._padded([[self.start_token]] * len(tasks))))

    def advance(self, memory: Memory, state: State, parents: Tensor, codes: Tensor) -> State:
        tokens, counts = self._padded([self.spelling.command(code) for code in codes.tolist()])
        return State(*extend(memory, state.past.select(parents), tokens, counts))

    def propose(self, memory: Memory, state: State, width: int) -> tuple[Tensor, Tensor]:
        """A beam over tokens, so it can miss a likely command that starts with an unlikely token."""
        return self._write(memory, state, lambda totals, _: totals.topk(min(width, totals.shape[1])).indices)

    def sample(self, memory: Memory, state: State, noise: Tensor) -> tuple[Tensor, Tensor]:
        codes, log_probs = self._write(
            memory, state, lambda totals, place: draw(totals.softmax(1), noise[:, place])[:, None]
        )
        return codes[:, 0], log_probs[:, 0]

    def score(self, memory: Memory, programs: Coded) -> Tensor:
        texts, choices = [], []
        for row, (codes, count) in enumerate(zip(programs.codes.tolist(), programs.steps.tolist(), strict=True)):
            text = [self.start_token]
            for step, tokens in enumerate(map(self.spelling.command, codes[:count])):
                path = enumerate(self.trie.path(tokens), start=len(text) - 1)
                choices += [(row, step, place, node, number) for place, (node, number) in path]
                text += tokens
            texts.append(text[:-1])
        outputs = self.network.decoder(
            input_ids=self._padded(texts)[0],
            encoder_hidden_states=memory.states.index_select(0, programs.tasks),
            encoder_attention_mask=memory.mask[programs.tasks],
            use_cache=False,
        ).last_hidden_state
        rows, steps, places, nodes, numbers = torch.tensor(choices, device=outputs.device).T
        chosen = self._log_probs(nodes, outputs[rows, places]).gather(1, numbers[:, None])[:, 0]
        return chosen.new_zeros(programs.codes.shape).index_put((rows, steps), chosen, accumulate=True)

    def _write(self, memory: Memory, state: State, pick: _Pick) -> tuple[Tensor, Tensor]:
        """The codes and log-probabilities [rows, kept] of the next commands whose tokens `pick` keeps."""
        trie, draft, outputs = self.trie, Draft(memory, state.past), state.outputs[:, None]
        rows = torch.arange(len(outputs), device=outputs.device)[:, None]
        nodes, codes = torch.full_like(rows, trie.root), torch.zeros_like(rows)
        totals = torch.zeros_like(rows, dtype=torch.float32)
        ancestors = rows.new_zeros(len(rows), 1, 0, dtype=torch.bool)
        for place in range(trie.depth):
            options = totals[:, :, None] + self._log_probs(nodes, outputs)
            kept = pick(options.flatten(1), place)
            parents, totals = kept // options.shape[2], options.flatten(1)[rows, kept]
            edges = trie.edges(nodes[rows, parents], kept % options.shape[2])
            possible = ~totals.isneginf()
            nodes = trie.targets[edges].where(possible, DONE)
            codes = (codes[rows, parents] + trie.gains[edges]).where(possible, END)
            live = nodes != DONE
            if not live.any():
                break
            itself = torch.eye(kept.shape[1], dtype=torch.bool, device=kept.device).expand(len(rows), -1, -1)
            ancestors = torch.cat([ancestors[rows, parents], itself], 2)
            outputs = draft.read(trie.alphabet[trie.letters[edges]], live, torch.full_like(kept[0], place), ancestors)
        return codes, totals

    def _log_probs(self, nodes: Tensor, outputs: Tensor) -> Tensor:
        """Only the few hundred tokens that commands use are given logits."""
        config = self.network.config
        scale = config.d_model**-0.5 if config.scale_decoder_outputs else 1.0
        weights = self.network.lm_head.weight.index_select(0, self.trie.alphabet)
        return self.trie.log_probs(nodes, functional.linear(outputs * scale, weights))

    def _padded(self, texts: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """The tokens [texts, most tokens], and how many each text has."""
        counts, device = list(map(len, texts)), self.trie.alphabet.device
        width = max(counts)
        tokens = [[*text, *[self.start_token] * (width - len(text))] for text in texts]
        return torch.tensor(tokens, device=device), torch.tensor(counts, device=device)
