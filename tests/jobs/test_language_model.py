"""The language-model policy, on a tiny random T5 with the real tokenizer."""

import json
import shutil
from dataclasses import replace

import pytest
import torch
from transformers import AutoConfig, AutoTokenizer, BartConfig, GPT2Config, T5ForConditionalGeneration

import errands
from datamodules.batch import Batches
from envs.commands import Command
from envs.errors import InputError
from errands import assembly
from errands.settings import training_settings
from lightning_modules.decoding.choosers import Beam, Sampling
from lightning_modules.decoding.loop import decode
from lightning_modules.metrics import SCORES
from lightning_modules.policies.base import END
from lightning_modules.policies.language_model import LanguageModelPolicy
from lightning_modules.policies.language_model.network import load_pretrained
from tests.jobs.support import rows, train

FLAN = "google/flan-t5-small"
TINY = {"d_model": 16, "d_kv": 8, "d_ff": 32, "num_heads": 2, "num_layers": 1, "num_decoder_layers": 2}


def save_model(folder, tied):
    """Flan's configuration, made small. Flan has an output layer of its own; the first T5 shares and scales it."""
    torch.manual_seed(0)
    network = T5ForConditionalGeneration(AutoConfig.from_pretrained(FLAN, **TINY))
    if not tied:
        network.lm_head.weight = torch.nn.Parameter(torch.randn_like(network.shared.weight) / 4)
    network.save_pretrained(folder)
    config = json.loads((folder / "config.json").read_text())
    del config["scale_decoder_outputs"]
    (folder / "config.json").write_text(json.dumps(config | {"tie_word_embeddings": tied}))
    AutoTokenizer.from_pretrained(FLAN).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("t5"), tied=False)


@pytest.fixture(scope="module")
def settings(corpus, model):
    quiet = ["logger.wandb.mode=disabled", "trainer.accelerator=cpu"]
    return ["experiment=language_model", f"data.root={corpus}", f"model.language_model={model}", *quiet]


@pytest.fixture(scope="module")
def config(settings):
    return training_settings(settings)


@pytest.fixture(scope="module")
def data(config):
    return assembly.open_data(config)[0]


@pytest.fixture(scope="module")
def batch(data):
    return next(iter(Batches(data.train, torch.arange(3).numpy(), 3)))


@pytest.fixture(scope="module")
def policy(config, data):
    return assembly.new_policy(config, data)


def expert_scores(policy, batch):
    programs = [example.program for example in batch.examples]
    return policy.score(policy.encode(batch), policy.coded(range(len(programs)), programs, "cpu"))


def test_programs_are_plain_text(policy):
    policy = LanguageModelPolicy(
        policy.network, policy.tokenizer, policy.spelling.arities, ["cup", "living_room", "table"]
    )
    program = Command("walk", ("living_room",)), Command("putback", ("cup", "table")), Command("standup")
    tokens = [token for code in (*map(policy.code, program), END) for token in policy.spelling.command(code)]
    assert tokens == policy.tokenizer.encode("walk living room; put back cup, table; stand up;").ids


@pytest.mark.parametrize("sampled", [True, False])
def test_decoding_writes_valid_commands_and_agrees_with_scoring(policy, batch, data, sampled):
    tasks = torch.tensor([0, 0, 2, 2, 2])
    noise = torch.rand(5, 6, policy.draws, generator=torch.Generator().manual_seed(0))
    with policy.steady(), torch.no_grad():
        memory = policy.encode(batch)
        decoded = decode(policy, memory, tasks, Sampling(noise) if sampled else Beam(8, 5, "cpu"), 6)
        scores = policy.score(memory, decoded.programs)
    torch.testing.assert_close(scores.sum(1), decoded.log_probs, atol=1e-4, rtol=0)
    commands = {command for program in policy.programs(decoded.programs.codes) for command in program}
    assert len({len(policy.spelling.command(policy.code(command))) for command in commands}) > 1
    assert not any(map(data.environment.info.grammar.problem, commands))


def test_a_wide_beam_finds_every_command_and_samples_follow_their_probabilities(policy, batch):
    objects = ["coffee", "coffee_table", "coffeetable"]
    few = LanguageModelPolicy(policy.network, policy.tokenizer, {"Sleep": 0, "PutOn": 1, "PutBack": 2}, objects)
    commands = [Command("sleep"), *(Command("puton", (name,)) for name in objects)]
    commands += [Command("putback", (first, second)) for first in objects for second in objects]
    noise = torch.rand(3000, few.draws, generator=torch.Generator().manual_seed(0))
    with few.steady(), torch.no_grad():
        memory = few.encode(batch)
        (codes,), (log_probs,) = few.propose(memory, few.start(memory, torch.tensor([0])), 20)
        state = few.start(memory, torch.zeros(len(noise), dtype=torch.long))
        drawn, again = (few.sample(memory, state, noise)[0] for _ in range(2))
    assert log_probs.tolist() == sorted(log_probs.tolist(), reverse=True)
    codes, probabilities = codes[log_probs.isfinite()], log_probs[log_probs.isfinite()].exp()
    assert sorted(codes.tolist()) == sorted([END, *map(few.code, commands)])
    assert probabilities.sum().item() == pytest.approx(1)
    assert torch.equal(drawn, again)
    torch.testing.assert_close((drawn[:, None] == codes).float().mean(0), probabilities, atol=0.03, rtol=0)


def test_names_with_the_same_tokens_are_refused(policy):
    with pytest.raises(InputError, match="cannot tell '杯' from '碗'"):
        LanguageModelPolicy(policy.network, policy.tokenizer, {"Grab": 1}, ["cup", "杯", "碗"])


def test_dropout_is_on_until_steady_and_every_weight_has_a_gradient(policy, batch):
    assert not torch.equal(expert_scores(policy, batch), expert_scores(policy, batch))
    with policy.steady():
        scores = expert_scores(policy, batch)
        assert torch.equal(scores, expert_scores(policy, batch))
    assert all(gradient.any() for gradient in torch.autograd.grad(scores.sum(), list(policy.parameters())))


def test_the_end_of_a_long_description_is_read(policy, batch):
    examples = [replace(batch.examples[0], description="go " * 600 + end) for end in ("home", "out")]
    with policy.steady(), torch.no_grad():
        first, second = policy.encode(replace(batch, examples=examples)).states
    assert len(first) > 600 and not torch.equal(first, second)


@pytest.mark.parametrize("tied", [False, True])
def test_a_checkpoint_alone_gives_back_the_same_model(config, data, batch, model, tmp_path, tied):
    folder = save_model(tmp_path / "t5", tied) if tied else shutil.copytree(model, tmp_path / "t5")
    config = replace(config, model=replace(config.model, language_model=str(folder)))
    first = assembly.new_policy(config, data).eval()
    torch.save({"policy": first.blueprint(), "state_dict": first.state_dict(prefix="policy.")}, tmp_path / "saved")
    shutil.rmtree(folder)
    second = assembly.saved_policy(config, torch.load(tmp_path / "saved", weights_only=True)).eval()
    assert (second.network.lm_head.weight is second.network.shared.weight) == tied
    assert torch.equal(expert_scores(first, batch), expert_scores(second, batch))

    memory = second.encode(batch)
    description = torch.tensor([first.tokenizer.encode(batch.examples[0].description).ids])
    logits = first.network(input_ids=description, decoder_input_ids=torch.tensor([[0]])).logits[0]
    expected = first.trie.log_probs(torch.tensor([first.trie.root]), logits[:, first.trie.alphabet])
    ended = second.score(memory, second.coded([0], [()], "cpu"))
    torch.testing.assert_close(ended[0, 0], expected[0, first.trie.path(first.spelling.end)[0][1]])


@pytest.mark.parametrize("other", [GPT2Config, BartConfig])
def test_other_architectures_are_refused(other, tmp_path):
    other().save_pretrained(tmp_path)
    with pytest.raises(InputError, match=f"encoder-decoder of the T5 architecture.*{other.model_type}"):
        load_pretrained(str(tmp_path), 0.0)


@pytest.mark.parametrize("lacking", ["*", "*.safetensors", "tokenizer*"])
def test_an_incomplete_model_is_one_clear_error(model, tmp_path, capfd, lacking):
    folder = shutil.copytree(model, tmp_path / "t5", ignore=shutil.ignore_patterns(lacking))
    with pytest.raises(InputError, match="Cannot load the language model"):
        load_pretrained(str(folder), 0.0)
    assert capfd.readouterr() == ("", "")


def test_a_missing_folder_is_not_looked_for_on_the_hub(tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        load_pretrained(str(tmp_path / "absent"), 0.0)


def test_both_stages_train_and_the_saved_run_scores_the_same(settings, tmp_path):
    supervised = [f"stages.supervised.{each}" for each in ("epochs=6", "batch_size=8", "learning_rate=0.03")]
    irl = [f"stages.irl.{each}" for each in ("epochs=1", "max_length=6")]
    short = ["decoding.max_length=6", "trainer.check_val_every_n_epoch=7"]
    run = train(*settings, *supervised, *irl, *short, f"run_dir={tmp_path}")
    first, *_, last = rows(run)
    assert last["stage"] == "irl" and last["train/supervised_loss"] < 0.7 * first["train/supervised_loss"]
    metrics = errands.evaluate(f"run_dir={run}")
    assert metrics["mean_lcs"] > 0
    assert {name: metrics[name] for name in SCORES} == pytest.approx({name: last[f"val/{name}"] for name in SCORES})
    constrained = errands.evaluate(f"run_dir={run}", "decoding.constraint=task")
    assert constrained["executability"] == 1 and constrained["length"] > 1
