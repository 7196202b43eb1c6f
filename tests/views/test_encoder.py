import json
import os
import pickle
import re
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from scipy.special import erf, softmax
from sklearn.base import clone

from textviews import InputError, MultiViewClassifier, fit, load
from textviews.cluster import label_partitions
from textviews.saving.cache_folder import entries, prune
from textviews.views import EncoderView
from textviews.views.encoder import view as encoder
from textviews.views.encoder.files import EXTRA_MODULES
from textviews.views.encoder.network import Network, load_network
from textviews.views.store import features as store
from textviews.views.store.cache import ViewCache
from textviews.views.store.vectors import cached_vectors

for module in EXTRA_MODULES:
    pytest.importorskip(module)

from onnx import TensorProto, helper, numpy_helper, save_model  # noqa: E402
from safetensors.numpy import load_file, save_file  # noqa: E402

pytestmark = [pytest.mark.extra, pytest.mark.onnxruntime]

WORDS = ["[UNK]", "[CLS]", "[SEP]", "a", "query", ":", "app", "crashes", "refund", "invoice", "my"]
WIDTH, HEADS, LAYERS, POSITIONS = 16, 2, 8, 40
TABLE = np.random.default_rng(0).normal(size=(len(WORDS), WIDTH)).astype(np.float32)
TEXTS = ["my app crashes", "refund my invoice", "app crashes", "my invoice", "app", "a refund"]
LABELS = ["bug", "billing", None, None, None, None]
CODES = [0, 1, -1, -1, -1, -1]  # classes without names, which would be embedded too


def write_json(path, **settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings))


def write_tokenizer(folder):
    write_json(
        folder / "tokenizer.json",
        version="1.0",
        added_tokens=[],
        normalizer={"type": "Lowercase"},
        pre_tokenizer={"type": "Whitespace"},
        post_processor={"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        model={
            "type": "WordLevel",
            "unk_token": "[UNK]",
            "vocab": {word: place for place, word in enumerate(WORDS)},
        },
        # Published tokenizers often come with both of these, and neither may take effect.
        truncation={"max_length": 4, "strategy": "LongestFirst", "stride": 0, "direction": "Right"},
        padding={
            "strategy": {"Fixed": 30},
            "direction": "Right",
            "pad_id": 0,
            "pad_type_id": 0,
            "pad_token": "[UNK]",
        },
    )


def write_export(folder, table=TABLE):
    """A network in which a token's state is its row of the table."""
    ids, mask = (
        helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"])
        for name in ("input_ids", "attention_mask")
    )
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        "lookup",
        [ids, mask],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(table, "table")],
    )
    (folder / "onnx").mkdir(exist_ok=True)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    save_model(model, folder / "onnx/model.onnx")


@pytest.fixture
def export(tmp_path):
    write_tokenizer(tmp_path / "export")
    write_export(tmp_path / "export")
    return tmp_path / "export"


@pytest.fixture
def bert(tmp_path):
    folder, random = tmp_path / "bert", np.random.default_rng(0)
    weights = {
        "embeddings.word_embeddings.weight": TABLE,
        "embeddings.position_embeddings.weight": random.normal(size=(POSITIONS, WIDTH)),
        "embeddings.token_type_embeddings.weight": random.normal(size=(2, WIDTH)),
    }
    shapes = {"embeddings.LayerNorm": (WIDTH,)}
    for layer in (f"encoder.layer.{n}" for n in range(LAYERS)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            shapes[f"{layer}.attention.{name}"] = WIDTH, WIDTH
        shapes[f"{layer}.intermediate.dense"] = 2 * WIDTH, WIDTH
        shapes[f"{layer}.output.dense"] = WIDTH, 2 * WIDTH
        for name in ("attention.output", "output"):
            shapes[f"{layer}.{name}.LayerNorm"] = (WIDTH,)
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = random.normal("LayerNorm" in name, 0.15, shape)
        weights[f"{name}.bias"] = random.normal(0, 0.1, shape[0])
    write_tokenizer(folder)
    save_file({k: w.astype(np.float32) for k, w in weights.items()}, folder / "model.safetensors")
    write_json(
        folder / "config.json",
        model_type="bert",
        hidden_act="gelu",
        num_hidden_layers=LAYERS,
        num_attention_heads=HEADS,
        max_position_embeddings=POSITIONS,
        layer_norm_eps=1e-12,
    )
    return folder


@pytest.fixture
def embedded(monkeypatch):
    """The texts that reach a network."""
    texts, embed = [], Network.embed
    monkeypatch.setattr(
        Network, "embed", lambda self, text: texts.append(text) or embed(self, text)
    )
    return texts


def unit(vector):
    return vector / np.linalg.norm(vector)


def states_of(words):
    return TABLE[[WORDS.index(word) for word in f"[CLS] {words} [SEP]".split()]]


def assert_vector(view, text, expected):
    np.testing.assert_allclose(view.fit_transform([text])[0], unit(expected), atol=1e-3)


def random_texts(n):
    random = np.random.default_rng(n)
    return [" ".join(random.choice(WORDS[3:], random.integers(1, 60))) for _ in range(n)]


def through_cache(view, texts, folder, n_jobs=1, **options):
    return cached_vectors(view, texts, ViewCache(folder, **options), n_jobs)


def flip_a_vector(archive):
    place = archive.index(b"'<f2'") + 150
    return archive[:place] + bytes([archive[place] ^ 1]) + archive[place + 1 :]


def bert_layers(weights, ids):
    """BERT in plain numpy, without rounding."""

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def normalize(x, name):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    x = weights["embeddings.word_embeddings.weight"][ids]
    x = x + weights["embeddings.position_embeddings.weight"][: len(ids)]
    x = normalize(x + weights["embeddings.token_type_embeddings.weight"][0], "embeddings")
    for layer in (f"encoder.layer.{n}" for n in range(LAYERS)):
        query, key, value = (
            linear(x, f"{layer}.attention.self.{role}").reshape(len(ids), HEADS, -1).swapaxes(0, 1)
            for role in ("query", "key", "value")
        )
        attention = softmax(query @ key.swapaxes(1, 2) / (WIDTH / HEADS) ** 0.5, axis=2)
        attended = linear(np.hstack(attention @ value), f"{layer}.attention.output.dense")
        x = normalize(x + attended, f"{layer}.attention.output")
        wide = linear(x, f"{layer}.intermediate.dense")
        wide = wide * (1 + erf(wide / 2**0.5)) / 2
        x = normalize(x + linear(wide, f"{layer}.output.dense"), f"{layer}.output")
        yield x


def test_a_bert_gives_the_mean_of_its_top_layers(bert):
    ids = [WORDS.index(word) for word in f"[CLS] {TEXTS[0]} [SEP]".split()]
    layers = [unit(x.mean(0)) for x in bert_layers(load_file(bert / "model.safetensors"), ids)]
    vector = EncoderView(bert).fit_transform(TEXTS[:1])[0]
    likeness = [vector @ unit(sum(layers[-n:])) for n in (1, 2, 3)]
    assert np.argmax(likeness) == 1
    assert likeness[1] > 0.999


@pytest.mark.parametrize(
    ("settings", "pool"),
    [
        ({}, lambda states: states.mean(0)),
        ({"pooling_mode_mean_tokens": False, "pooling_mode_cls_token": True}, lambda s: s[0]),
        ({"pooling_mode_max_tokens": True}, lambda states: states.max(0)),
        ({"pooling_mode": "lasttoken"}, lambda states: states[-1]),
        ({"pooling_mode": "mean_sqrt_len_tokens"}, lambda states: states.sum(0)),
        ({"pooling_mode_weightedmean_tokens": True}, lambda states: [1, 2, 3, 4, 5] @ states),
        (
            {"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": True},
            lambda states: np.r_[states[0], states.mean(0)],
        ),
        ({"pooling_mode": ["mean", "cls"]}, lambda states: np.r_[states.mean(0), states[0]]),
    ],
)
def test_pooling_follows_the_models_files(export, settings, pool):
    write_json(export / "1_Pooling/config.json", **settings)
    assert_vector(EncoderView(export), "My app crashes", pool(states_of("my app crashes")))


def test_an_unknown_pooling_is_refused_by_name(export):
    write_json(export / "1_Pooling/config.json", pooling_mode="median")
    with pytest.raises(InputError, match="pooling is 'median'"):
        EncoderView(export).fit(TEXTS)


def test_a_bert_with_the_old_names_gives_the_same_vectors(bert):
    expected = EncoderView(bert).fit_transform(TEXTS)
    weights = {
        "bert." + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): array
        for name, array in load_file(bert / "model.safetensors").items()
    }
    save_file(weights, bert / "renamed")
    (bert / "renamed").replace(bert / "model.safetensors")
    np.testing.assert_array_equal(EncoderView(bert).fit_transform(TEXTS), expected)


def test_the_prefix_follows_the_models_files_unless_given(export):
    (export / "README.md").write_text('Start each text with "query: ".')
    assert_vector(EncoderView(export), "app", states_of("query : app").mean(0))
    prompts = {"prompts": {"short": "a ", "other": "my "}, "default_prompt_name": "short"}
    write_json(export / "config_sentence_transformers.json", **prompts)
    assert_vector(EncoderView(export), "app", states_of("a app").mean(0))
    assert_vector(EncoderView(export, prefix=""), "app", states_of("app").mean(0))


@pytest.mark.parametrize(("stated", "asked"), [(8, 64), (8, None), (512, 8)])
@pytest.mark.parametrize("n_words", [20, 1_000_000])
def test_a_long_text_is_read_at_both_ends(export, stated, asked, n_words):
    write_json(export / "sentence_bert_config.json", max_seq_length=stated)
    text = f"my app crashes {'query ' * n_words} refund my invoice"
    expected = states_of("my app crashes refund my invoice").mean(0)
    assert_vector(EncoderView(export, max_tokens=asked), text, expected)


def test_the_middle_of_a_huge_text_is_never_tokenised(export, monkeypatch):
    lengths, tokenize = [], Network._tokenize
    monkeypatch.setattr(Network, "_tokenize", lambda n, t: lengths.append(len(t)) or tokenize(n, t))
    EncoderView(export).fit_transform(["x" * 5_000_000])
    assert 0 < max(lengths) < 5_000


def test_an_empty_text_gives_a_zero_row_despite_a_prefix(bert):
    view = EncoderView(bert, prefix="query: ")
    lengths = np.linalg.norm(view.fit_transform(["", " \n", None, "app"]), axis=1)
    np.testing.assert_allclose(lengths, [0, 0, 0, 1], atol=1e-3)
    assert view.transform([]).shape == (0, WIDTH)


def test_a_vector_is_the_same_alone_in_a_batch_in_threads_and_from_the_cache(bert, tmp_path):
    view, texts = EncoderView(bert).fit([]), random_texts(30)
    alone = np.vstack([view.transform([text]) for text in texts])
    for folder, n_jobs in [(None, 1), (tmp_path / "cache", 3), (tmp_path / "cache", 1)]:
        np.testing.assert_array_equal(through_cache(view, texts, folder, n_jobs), alone)


def test_a_few_texts_are_spread_over_the_threads(export, monkeypatch):
    together, embed = threading.Barrier(3, timeout=30), Network.embed
    monkeypatch.setattr(Network, "embed", lambda n, text: (together.wait(), embed(n, text))[1])
    model = MultiViewClassifier([EncoderView(export)], n_jobs=3).fit(TEXTS, CODES)
    assert len(model.predict(["my", "a", "a a"])) == 3


def test_the_encoder_does_not_read_a_signature(export, embedded, tickets):
    texts = [f"{text}\nKind regards, Ada Quill" for text in tickets["text"]]
    MultiViewClassifier([EncoderView(export)]).build_views(texts)
    assert len(embedded) == len(texts)
    assert not any("Quill" in text for text in embedded)


def test_a_fitted_view_can_be_pickled_and_cloned(bert):
    view = EncoderView(bert, max_tokens=10)
    vectors = view.fit_transform(TEXTS)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(view)).transform(TEXTS), vectors)
    np.testing.assert_array_equal(clone(view).fit_transform(TEXTS), vectors)


@pytest.mark.parametrize(("sampled", "cached"), [(100, 100), (4, 100), (4, 5)])
def test_adding_one_document_embeds_one(export, tmp_path, embedded, monkeypatch, sampled, cached):
    monkeypatch.setattr(store, "SAMPLE_SIZE", sampled)
    monkeypatch.setattr(store, "MAX_CACHED_DOCUMENTS", cached)
    model = MultiViewClassifier([f"encoder:{export}"], cache_dir=tmp_path / "cache")
    model.fit(TEXTS, CODES)
    assert sorted(embedded) == sorted(TEXTS)
    model.fit([*TEXTS, "my refund"], [*CODES, -1])
    model.predict(["my app"])
    model.predict(["my app"])
    assert embedded[len(TEXTS) :] == ["my refund", "my app"]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-40], flip_a_vector],
)
def test_a_damaged_entry_is_rebuilt(export, tmp_path, embedded, damage):
    view, folder = EncoderView(export).fit([]), tmp_path / "cache"
    vectors = through_cache(view, TEXTS, folder)
    (entry,) = entries(folder)
    entry.write_bytes(damage(entry.read_bytes()))
    for _ in range(2):
        np.testing.assert_array_equal(through_cache(view, TEXTS, folder), vectors)
        assert len(embedded) == 2 * len(TEXTS)


def test_pruning_keeps_the_vectors_in_use(export, tmp_path, embedded):
    view, folder = EncoderView(export).fit([]), tmp_path / "cache"
    for texts in (["app"], ["my"]):
        through_cache(view, texts, folder)
    for entry in entries(folder):
        os.utime(entry, (0, 0))
    through_cache(view, ["app"], folder)
    prune(folder, max(entries(folder).values()))
    through_cache(view, ["app", "my"], folder)
    assert embedded == ["app", "my", "my"]


def test_vectors_stay_within_the_caches_cap(export, tmp_path, monkeypatch):
    monkeypatch.setattr("textviews.views.store.vectors.ENTRY_SIZE", 5)
    view, texts = EncoderView(export).fit([]), random_texts(50)
    vectors = through_cache(view, texts, tmp_path / "cache", max_bytes=4_000)
    assert 0 < sum(entries(tmp_path / "cache").values()) <= 4_000
    np.testing.assert_array_equal(vectors, view.transform(texts))


def test_processes_share_a_cache(export, tmp_path, embedded):
    texts, labels = [*TEXTS, *random_texts(20)], [*CODES, *[-1] * 20]
    model = MultiViewClassifier([EncoderView(export)], cache_dir=tmp_path / "cache")
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        list(pool.map(model.fit, [texts[:-1], texts[:-2] + texts[-1:]], [labels[:-1]] * 2))
    shared = model.fit(texts, labels).label_distributions_
    assert embedded == []
    private = model.set_params(cache_dir=None).fit(texts, labels).label_distributions_
    np.testing.assert_array_equal(shared, private)


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: write_export(folder, -TABLE),
        lambda folder: write_json(folder / "1_Pooling/config.json", pooling_mode="max"),
    ],
)
def test_changed_files_are_not_answered_from_the_cache(export, tmp_path, change):
    model = MultiViewClassifier([EncoderView(export)], cache_dir=tmp_path / "cache")
    before = model.build_views(TEXTS).parts[0].features.views["encoder"].raw
    change(export)
    assert not np.allclose(model.build_views(TEXTS).parts[0].features.views["encoder"].raw, before)


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_saved_model_pins_the_encoder_without_holding_it(bert, tmp_path, name):
    model = MultiViewClassifier([EncoderView(bert)]).fit(TEXTS, LABELS)
    model.save(tmp_path / "model")
    expected = model.predict_proba(["my app"])
    load_network.cache_clear()
    np.testing.assert_array_equal(load(tmp_path / "model").predict_proba(["my app"]), expected)
    size = sum(path.stat().st_size for path in (tmp_path / "model").iterdir())
    assert size < (bert / "model.safetensors").stat().st_size / 2

    load_network.cache_clear()
    data = (bert / name).read_bytes()
    (bert / name).write_bytes(data[:-1] + b', "edited": 1}')
    with pytest.raises(InputError, match="not those that this model was fitted with"):
        load(tmp_path / "model").predict(["my app"])


def test_the_command_takes_a_folder_and_predicts_from_anywhere(export, command, tmp_path):
    pd.DataFrame({"text": TEXTS, "label": LABELS}).to_csv(tmp_path / "in.csv", index=False)
    views = ["--views", "tfidf", "encoder:export"]
    done = command("label", "in.csv", "-o", "out.csv", *views, "--save-model", "model")
    assert done.returncode == 0, done.stderr
    assert load(tmp_path / "model").predict(["a app crashes"]).tolist() == ["bug"]


def test_a_missing_extra_names_its_install_command(export, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match=re.escape('pip install ".[encoder]" in a clone')):
        MultiViewClassifier(["tfidf", f"encoder:{export}"]).fit(TEXTS, LABELS)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: shutil.rmtree(folder / "onnx"), "needs tokenizer.json and either"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "needs tokenizer.json and either"),
        (lambda folder: (folder / "onnx/model.onnx").write_text("version 1"), "cannot be run"),
        (lambda folder: (folder / "tokenizer.json").write_text("{"), "cannot be run"),
        (lambda folder: (folder / "config.json").write_text("{"), "config.json is damaged"),
    ],
)
def test_a_broken_folder_gives_one_line(export, spoil, message):
    spoil(export)
    with pytest.raises(InputError, match=message) as caught:
        EncoderView(export).fit(TEXTS)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_tokens": 0}, "max_tokens must be"),
        ({"max_tokens": 64.5}, "max_tokens must be"),
        ({"model": ""}, "blank"),
        ({"model": "./no/such/folder"}, "is not a directory"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        EncoderView(**options).fit(TEXTS)


def test_an_encoder_cached_by_another_program_needs_no_connection(export, tmp_path, monkeypatch):
    repository, commit = tmp_path / "hub/models--some--model", "a" * 40
    shutil.copytree(export, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    code = (
        "import time; time.sleep = lambda seconds: None\n"  # the backoff of the hub's client
        "from textviews.views import EncoderView\n"
        "print(EncoderView('some/model').fit([]).n_components_)"
    )
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed_port.getsockname()[1]}")
        done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout.strip() == str(WIDTH), done.stderr


def test_a_first_download_works_from_an_empty_cache(reachable_hub, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "1500000000")
    code = "from textviews.views import EncoderView; print(EncoderView().fit([]).n_components_)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout.strip() == "384", done.stderr


def test_the_default_model_knows_words_that_no_label_showed(reachable_hub):
    checkpoint = EncoderView().find_checkpoint()
    assert (checkpoint.revision, checkpoint.prefix) == (encoder.DEFAULT_REVISION, "query: ")
    texts = ["The app crashes", "Refund my invoice", "Software keeps freezing", "I was overcharged"]
    model = MultiViewClassifier(["encoder"]).fit(texts, LABELS[:4])
    assert model.transduction_.tolist() == ["bug", "billing", "bug", "billing"]


def test_a_cluster_takes_the_same_shortcut_as_one_machine(
    export, scheduler, tickets, tmp_path, monkeypatch
):
    monkeypatch.setattr(store, "SAMPLE_SIZE", 300)
    (source := tmp_path / "in").mkdir()
    for first in (0, 200, 400):
        tickets[first : first + 200].to_parquet(source / f"{first:03}.parquet", index=False)
    views = ["tfidf", "doc2vec", f"encoder:{export}"]
    label_partitions(source, tmp_path / "out", scheduler, views=views)

    here, there = fit(source, views=views), pd.read_parquet(tmp_path / "out")
    assert 0 < here.model.predictor_.shortcut.least_certainty < 1
    assert there["confidence"].tolist() == pytest.approx(
        here.table["confidence"].tolist(), nan_ok=True
    )
