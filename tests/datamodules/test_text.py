import gzip
import hashlib
import json
import os
import pickle
import shutil
import struct
import subprocess
import sys
import unicodedata
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from datamodules.text import TextFeatures, TextSource, similar_objects, spacy_model
from envs.errors import InputError

needs_tagger = pytest.mark.skipif(not find_spec("en_core_web_md"), reason="python -m spacy download en_core_web_md")

CATALOGUE = ["battery", "cup", "fridge", "glass", "glasses", "kitchen", "kitchen_counter", "knife", "tooth_brush"]
VECTORS = {"cup": (1.0, 0.0), "kitchen": (0.5, 2.0), "counter": (1.5, 4.0), "TV": (3.0, 3.0), "café": (7.0, 0.25)}
GLOVE = "".join(f"{word} {x} {y}\n" for word, (x, y) in VECTORS.items()).encode()
TEXT = b"5 2\n" + GLOVE
BINARY = b"5 2\n" + b"".join(f"{word} ".encode() + struct.pack("<2f", *row) for word, row in VECTORS.items())


@pytest.fixture(scope="module")
def encoder():
    return TextSource("encoder")


@pytest.fixture(scope="module")
def spacy_md():
    return TextSource("spacy_md")


@pytest.fixture(params=["encoder", pytest.param("spacy_md", marks=needs_tagger)])
def source(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def tiny_encoder(tmp_path):
    """Writes a random encoder that takes eight tokens, with no pooler, and returns its folder."""
    from transformers import BertConfig, BertModel, BertTokenizer

    def write():
        words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "cup", "a", "##a"]
        config = BertConfig(
            vocab_size=len(words), hidden_size=4, num_hidden_layers=1, num_attention_heads=1, max_position_embeddings=8
        )
        BertModel(config, add_pooling_layer=False).save_pretrained(tmp_path / "model")
        BertTokenizer(vocab={word: row for row, word in enumerate(words)}).save_pretrained(tmp_path / "model")
        return tmp_path / "model"

    return write


def word2vec(path, content):
    path.write_bytes(content)
    return TextSource("word2vec", str(path))


def plain(features):
    return (
        [features.vectors[rows].tolist() for rows in features.tokens],
        features.nouns,
        {noun: vector.tolist() for noun, vector in features.noun_vectors.items()},
    )


def run_python(code, *arguments, **variables):
    return subprocess.run(
        [sys.executable, "-c", code, *arguments],
        cwd=Path(__file__).parents[2],
        env=os.environ | variables,
        capture_output=True,
        check=False,
    )


def test_similar_objects_against_cosines_worked_by_hand():
    vectors = {"mug": np.array([2.0, 0.0]), "toothbrush": np.zeros(2)}
    features = TextFeatures(np.zeros((1, 2)), [], [("mug", "toothbrush"), (), ("mug",)], vectors)
    objects = ["cup", "bowl", "bed", "tooth_brush"]
    object_vectors = np.array([[4.0, 3.0], [3.0, 4.0], [0.0, 1.0], [0.0, 0.0]])  # cosines 0.8, 0.6, 0 and none
    first, second, third = similar_objects(features, objects, object_vectors, 0.7)
    assert (first, second) == ({"mug": {"cup"}, "toothbrush": {"tooth_brush"}}, {})
    assert third["mug"] is first["mug"]
    assert similar_objects(features, objects, object_vectors, 0.0)[0]["mug"] == {"cup", "bowl"}
    assert similar_objects(features, objects, object_vectors, -1.0)[0]["mug"] == {"cup", "bowl", "bed"}


def test_words_index_their_vectors(source):
    features = source.describe(["Open the fridge", "the Fridge", " "], CATALOGUE)
    assert [rows.tolist() for rows in features.tokens] == [[0, 1, 2], [1, 2], [3]]
    assert features.vectors.dtype == np.float32
    np.testing.assert_array_equal(features.vectors[:3], source.embed(["open", "the", "fridge"]))
    assert features.vectors.any(axis=1).tolist() == [True, True, True, False]
    assert features.nouns == [("fridge",), ("fridge",), ()]


def test_the_default_threshold_separates_synonyms_from_other_objects(source):
    objects = ["refrigerator", "sofa"]
    features = source.describe(["Open the fridge"], CATALOGUE)
    similar = similar_objects(features, objects, source.embed(objects), source.default_threshold)
    assert similar == [{"fridge": {"refrigerator"}}]


def test_no_descriptions_give_empty_features(source):
    features = source.describe([], CATALOGUE)
    assert features.vectors.shape == source.embed([]).shape == (0, source.embed(["cup"]).shape[1])
    assert features.tokens == similar_objects(features, [], source.embed([]), 0.5) == []


def test_typography_does_not_change_features(source):
    typed = unicodedata.normalize("NFD", "Don\u2019t take the \u201ccafé\u201d\u00a0cup\u200b  to the\r\nkitchen ")
    clean = 'Don\'t take the "café" cup to the kitchen'
    assert plain(source.describe([typed], CATALOGUE)) == plain(source.describe([clean], CATALOGUE))


def test_very_long_words_are_read_to_the_end(source):
    features = source.describe([f"Take {'a-' * 600} {'水' * 700} {'!' * 700} to the fridge"], CATALOGUE)
    assert np.isfinite(features.vectors).all()
    assert features.nouns[0][-1] == "fridge"


def test_results_do_not_depend_on_earlier_calls(source, cache):
    alone = plain(source.describe(["Fill the cup"], CATALOGUE))
    shutil.rmtree(cache)
    source.describe(["Fill the cup", "Wash a cup and the knives in the kitchen"], CATALOGUE)
    assert plain(source.describe(["Fill the cup"], CATALOGUE)) == alone


def test_the_encoder_finds_catalogue_names(encoder):
    descriptions = [
        "Put the cups, a cup and KNIVES on the kitchen counters.",
        "Batteries, glasses, a toothbrush, a tooth-brush, the kitchen's cupboard",
    ]
    assert encoder.describe(descriptions, CATALOGUE).nouns == [
        ("cup", "knife", "kitchen_counter"),
        ("battery", "glasses", "tooth_brush", "kitchen"),
    ]
    assert encoder.describe(descriptions, ["cupboard"]).nouns == [(), ("cupboard",)]


def test_an_encoder_vector_is_the_mean_over_the_word_alone(tiny_encoder):
    import torch
    from transformers import BertModel

    folder = tiny_encoder()
    states = BertModel.from_pretrained(folder)(torch.tensor([[2, 5, 3]])).last_hidden_state
    random_state = torch.get_rng_state()
    cup, unknown, too_long = TextSource("encoder", str(folder)).embed(["cup", "zebra", "a" * 7])
    np.testing.assert_allclose(cup, states[0].mean(dim=0).detach(), atol=1e-5)
    assert not unknown.any() and not too_long.any()
    assert torch.equal(torch.get_rng_state(), random_state)


def test_changed_encoder_weights_give_new_vectors(tiny_encoder):
    source = TextSource("encoder", str(tiny_encoder()))
    before = source.embed(["cup"])
    tiny_encoder()
    assert not np.allclose(source.embed(["cup"]), before)


@pytest.mark.parametrize("pattern", ["config.json", "model.safetensors", "tokenizer*"])
def test_an_incomplete_encoder_is_refused(tiny_encoder, pattern):
    folder = tiny_encoder()
    for path in folder.glob(pattern):
        path.unlink()
    with pytest.raises(InputError, match="Cannot load the encoder"):
        TextSource("encoder", str(folder)).embed(["cup"])


def test_an_encoders_own_code_is_never_run(tmp_path):
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="custom code"):
        TextSource("encoder", str(tmp_path)).embed(["cup"])
    assert not (tmp_path / "ran").exists()


def test_a_missing_encoder_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="no encoder folder"):
        TextSource("encoder", str(tmp_path / "absent")).embed(["cup"])


def test_an_unreachable_encoder_is_explained(tmp_path):
    code = "from datamodules.text import TextSource; TextSource('encoder').embed(['cup'])"
    result = run_python(code, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path))
    assert b"InputError: Cannot load the encoder" in result.stderr.splitlines()[-1]


@needs_tagger
def test_the_tagger_finds_nouns_outside_the_catalogue(spacy_md):
    assert spacy_md.describe(["I put the plates and a plate on the piano."], []).nouns == [("plate", "piano")]


@needs_tagger
def test_another_version_of_the_spacy_model_misses_the_cache(spacy_md, cache, monkeypatch):
    spacy_md.embed(["cup"])
    monkeypatch.setattr(metadata, "version", lambda name: "9.9.9")
    monkeypatch.setattr(spacy_model.SpacyModel, "lookup", lambda self, words: np.ones((len(words), 2)))
    assert TextSource("spacy_md").embed(["cup"]).tolist() == [[1, 1]]


def test_a_missing_spacy_model_prints_the_install_command():
    with pytest.raises(InputError, match="-m spacy download en_core_web_absent"):
        TextSource("spacy_md", "en_core_web_absent").describe(["x"], [])


def test_a_misspelt_source_is_named():
    with pytest.raises(InputError, match="Did you mean 'word2vec'"):
        TextSource("word2vek")


@needs_tagger
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("text.txt", TEXT),
        ("windows.txt", b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n")),
        ("glove.txt", GLOVE),
        ("binary.bin", BINARY),
        ("binary.gz", gzip.compress(BINARY)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_vector_files(tmp_path, name, content):
    vectors = word2vec(tmp_path / name, content).embed(["kitchen_counter", "TVCup", "odd_café", "odd"])
    assert vectors.tolist() == [[1, 3], [2, 1.5], [7, 0.25], [0, 0]]


@needs_tagger
def test_a_changed_vector_file_gives_new_features(tmp_path):
    source = word2vec(tmp_path / "vectors.txt", TEXT)
    assert plain(source.describe(["the cup"], [])) == ([[[0, 0], [1, 0]]], [("cup",)], {"cup": [1, 0]})
    (tmp_path / "vectors.txt").write_bytes(TEXT.replace(b"cup 1.0", b"cup 9.0"))
    assert plain(source.describe(["the cup"], [])) == ([[[0, 0], [9, 0]]], [("cup",)], {"cup": [9, 0]})


@needs_tagger
@pytest.mark.parametrize(
    "content", [b"", b"not vectors\n", BINARY[:-3], b"9 2\n" + GLOVE, b"5 3\n" + GLOVE, b"1 2\ncup nan 1\n"]
)
def test_a_damaged_vector_file_is_refused(tmp_path, content):
    with pytest.raises(InputError, match=r"vectors\.txt"):
        word2vec(tmp_path / "vectors.txt", content).embed(["cup"])


@needs_tagger
def test_gensim_data_is_fetched_once_and_its_script_is_not_run(server, tmp_path, monkeypatch, capsys):
    from gensim import downloader

    packed = gzip.compress(BINARY)
    listing = {"file_name": "tiny-2.gz", "parts": 1, "checksum": hashlib.md5(packed).hexdigest()}
    server.files["/tiny-2/tiny-2.gz"] = packed
    server.files["/tiny-2/__init__.py"] = b"raise SystemExit"
    server.files["/list"] = json.dumps({"corpora": {}, "models": {"tiny-2": listing}}).encode()
    monkeypatch.setenv("GENSIM_DATA_DIR", str(tmp_path))
    monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path))
    monkeypatch.setattr(downloader, "DOWNLOAD_BASE_URL", server.url)
    monkeypatch.setattr(downloader._load_info, "__defaults__", (f"{server.url}/list", "utf-8"))
    assert TextSource("word2vec", "tiny-2").embed(["cup"]).tolist() == [[1, 0]]
    assert capsys.readouterr().out == ""
    server.requests.clear()
    assert TextSource("word2vec", "tiny-2").embed(["kitchen"]).tolist() == [[0.5, 2]]
    with pytest.raises(InputError, match="no vector file"):
        TextSource("word2vec", "absent.bin").embed(["cup"])
    assert server.requests == []
    with pytest.raises(InputError, match="gensim-data could not supply it"):
        TextSource("word2vec", "tiny-3").embed(["cup"])


COMPUTE = """
import pickle, random, sys
import numpy
from datamodules.text import TextSource

random.seed(0), numpy.random.seed(0)
sources = TextSource("encoder"), TextSource("spacy_md"), TextSource("word2vec", sys.argv[1])
results = [(source.describe(["Fill the cup"], ["cup"]), source.embed(["cup"])) for source in sources]
sys.stdout.buffer.write(pickle.dumps((results, random.random(), numpy.random.random())))
"""
FORBID = """
import sys
sys.modules.update(dict.fromkeys(["gensim", "spacy", "torch", "transformers"]))
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and sys.exit("network"))
"""


@needs_tagger
def test_a_warm_cache_needs_no_library_or_network_and_changes_nothing(encoder, tmp_path):
    encoder.embed(["downloaded"])
    (tmp_path / "vectors.txt").write_bytes(TEXT)
    outcomes = []
    for code in (COMPUTE, FORBID + COMPUTE):
        process = run_python(code, str(tmp_path / "vectors.txt"))
        assert (process.returncode, process.stderr.decode()) == (0, "")
        results, *draws = pickle.loads(process.stdout)
        outcomes.append(([(plain(features), vectors.tolist()) for features, vectors in results], draws))
    assert outcomes[0] == outcomes[1]
