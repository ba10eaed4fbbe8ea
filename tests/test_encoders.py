"""Frozen encoders: alignment, windows, the cache, and models that use one."""

import json
import pickle
import shutil
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import tiny_encoder
from helpers import KINDS, TINY, check_behaviour, sample, sample_path
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load_file, save_file

from absa_core.errors import InputError, UnavailableError
from absa_core.features import TokenTable
from absa_core.features.encoders import checkpoint, extraction
from absa_core.features.encoders.cache import LIMIT_VARIABLE, FeatureCache, storing_features
from absa_core.features.encoders.pieces import Passage, Splitter
from absa_core.features.encoders.transformer import measure_centres
from absa_core.storage import hub
from absa_core.storage.files import read_json
from absa_core.tasks.records import TargetedReview
from absa_core.text import tokenise
from absa_core.text.tokens import tokens_around
from experiments.runner.planning import Plan
from lcr_rot import LCRRot

TEXT = "The soup was lovely, but the xyz was rude"


@pytest.fixture(scope="module")
def folder(encoder_folder):
    return encoder_folder


@pytest.fixture(scope="module")
def model(folder):
    data = sample("lcr-rot")
    return LCRRot(**TINY, encoder=folder).fit(data.records, data.labels)


def passage(text, target):
    return Passage.of(tokens_around(text, TargetedReview.of(text, target).mentions, 1000), True)


def features(folder, passages, bits=32):
    centres = measure_centres(folder, 3, extraction.VERSION, "en") if bits == 8 else None
    extractor = extraction.Extractor(checkpoint.folder_checkpoint(folder), (2, 3), centres)
    return dict(extractor.features(passages))


def test_a_passage_is_the_text_as_written_with_a_prompt_in_its_language():
    english = passage("The  Wi-Fi isn’t good", "wi-fi")
    assert english.words.split("\n") == [" The", " Wi", "-", "Fi", " isn", "'t", " good"]
    assert english.prompt == ". I felt the Wi-Fi was"
    assert passage("電池不错。", "电池").prompt == "我觉得电池很"


def test_a_long_text_has_one_blank_in_the_window_of_its_target(folder):
    splitter = Splitter(folder / "tokenizer.json", longest=40)
    long = passage("lovely " * 70 + "soup " + "x" * 90 + " [MASK] rude" * 9, "soup")
    windows, blank = splitter.windows(long), long.words.count("\n") + 1
    assert len(windows) > 3 and all(len(window.ids) <= 40 for window in windows)
    assert all(window.ids.count(splitter.blank) == 1 for window in windows)
    assert {owner for window in windows for owner in window.owners} == set(range(blank + 1))
    (own,) = [window for window in windows if blank in window.owners]
    assert 70 in own.owners and own.ids[own.places[-1]] == splitter.blank


@pytest.mark.parametrize(("bits", "tolerance"), [(32, 2e-3), (8, 0.06)])
def test_features_match_a_numpy_bert(folder, bits, tolerance):
    text = "the soup was lovely , but the x ##y ##z was rude . i felt the soup was [MASK] ."
    h = tiny_encoder.states(folder, ["[CLS]", *text.split(), "[SEP]"])[1:].mean(axis=0)
    expected = [*h[1:8], h[8:11].mean(axis=0), *h[11:13], h[-3]]
    others = [passage(f"soup {'rude ' * count}", "soup") for count in (9, 10, 11, 150)]
    found = features(folder, [*others, passage(TEXT, "soup")], bits)
    assert_allclose(found[passage(TEXT, "soup")], expected, atol=tolerance)
    assert np.abs(found[others[-1]]).sum(axis=1).all()  # which needs two windows


@pytest.mark.parametrize("prefixed", [False, True])
@pytest.mark.parametrize("kind", checkpoint.KINDS)
def test_each_kind_of_encoder_loads_with_or_without_its_prefix(folder, tmp_path, kind, prefixed):
    other = tiny_encoder.as_kind(folder, tmp_path / "other", kind, prefixed)
    (found,), (expected,) = (features(f, [passage(TEXT, "soup")]).values() for f in (other, folder))
    assert_allclose(found, expected, atol=5e-3)


def test_sentencepiece_marks_a_word_only_where_a_space_was_typed(tmp_path):
    path = tiny_encoder.write_sentencepiece(
        tmp_path / "tokenizer.json", ["▁", "房间", "很", "好", "▁wifi"]
    )
    (window,) = Splitter(path, 40).windows(Passage.of(tokens_around("房间很好 wifi", (), 9), True))
    assert window.ids[1:-1] == [4, 5, 6, 7, 8]


def test_a_token_table_may_be_in_bfloat16(folder, tmp_path):
    weights = load_file(folder / "model.safetensors")
    save_file({n: w.astype(ml_dtypes.bfloat16) for n, w in weights.items()}, tmp_path / "half")
    half, whole = (
        TokenTable.of_encoder(folder / "tokenizer.json", path).lookup(["soup"])
        for path in (tmp_path / "half", folder / "model.safetensors")
    )
    assert_allclose(half, whole, atol=0.01)


def test_features_are_computed_once_for_each_distinct_passage(model, folder, computed):
    data = sample("lcr-rot")
    LCRRot(**TINY | {"epochs": 1}, encoder=folder, seed=1).fit(data.records, data.labels)
    assert not computed
    rows = [("The pie was new to us", "pie")] * 3
    model.predict_proba(rows)
    assert len(computed) == 1


def test_nothing_is_stored_of_reviews_that_are_only_scored(absa_lab, model, tmp_path, monkeypatch):
    model.save("m")
    monkeypatch.setenv("ABSA_LAB_CACHE", str(tmp_path / "cache"))
    (tmp_path / "cache/features").mkdir(parents=True)
    (tmp_path / "cache/features/features.sqlite").write_text("what version 0.1 stored")
    Path("a.csv").write_text("text,target,label\nThe pie was private,pie,positive\n")
    for command in (["predict"], ["evaluate"], ["explain", "--out", "a.html"]):
        absa_lab(*command, "m", "a.csv")
    assert not list((tmp_path / "cache/features").iterdir())


def test_a_row_scores_the_same_alone_and_with_no_cache(model, monkeypatch, computed):
    records = sample("lcr-rot").records[:40]
    together = model.predict_proba(records)
    monkeypatch.setenv(LIMIT_VARIABLE, "0")
    assert_allclose(model.predict_proba(records[7:8])[0], together[7], atol=1e-6)
    assert len(computed) == 1
    check_behaviour(f"lcr-rot encoder-{extraction.VERSION}", model, records)


def test_the_cache_stays_under_its_limit_and_drops_the_oldest(tmp_path, monkeypatch):
    monkeypatch.setenv("ABSA_LAB_CACHE", str(tmp_path))
    monkeypatch.setenv(LIMIT_VARIABLE, "0.001")
    with storing_features():
        cache, path = FeatureCache(), tmp_path / "features/training.sqlite"
    for number in range(30):
        cache.put({bytes([number]): bytes(100_000)})
        assert path.stat().st_size <= 1e6
    assert list(cache.get(bytes([n]) for n in range(30))) == [bytes([n]) for n in range(21, 30)]
    assert path.stat().st_mode & 0o077 == 0
    path.write_text("not a database, " * 100)
    with pytest.raises(InputError, match=r"training\.sqlite.*only a cache"):
        cache.get([b""])
    monkeypatch.setenv(LIMIT_VARIABLE, "lots")
    with pytest.raises(InputError, match="must be a number"):
        FeatureCache()


@pytest.mark.parametrize("name", ["cbsa", "sentic"])
def test_the_other_models_train_save_and_explain_on_an_encoder(name, folder, tables, tmp_path):
    own, data = shutil.copytree(folder, tmp_path / "own"), sample(name).take(range(100))
    static = vars(tables) if name == "sentic" else {}  # so static vectors go beside the encoder's
    model = KINDS[name](**TINY, **static, encoder=own).fit(data.records, data.labels)
    assert model.history_[-1]["loss"] < model.history_[0]["loss"]
    assert list(model.features_) == ["encoder", *static]
    model.save(tmp_path / "model")
    shutil.rmtree(own)  # the saved model has a copy
    loaded = KINDS[name].load(tmp_path / "model")
    assert_array_equal(loaded.predict_proba(data.records), model.predict_proba(data.records))
    (explanation,) = loaded.explain(data.records[:1])
    assert explanation.words == tokenise(data.records[0].text)
    assert {len(weights) for weights in explanation.attention.values()} == {len(explanation.words)}


def test_a_model_on_an_encoder_can_be_pickled(model):
    rows = [(TEXT, "soup")]
    assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict_proba(rows), model.predict_proba(rows)
    )


def test_a_saved_model_asks_the_hub_for_its_own_revision(folder, tmp_path, monkeypatch):
    asked, main = [], ["a" * 40]

    def hub_file(model, name, revision=None):
        asked.append(revision)
        return shutil.copytree(folder, tmp_path / (revision or main[0]), dirs_exist_ok=True) / name

    monkeypatch.setattr(checkpoint, "hub_file", hub_file)
    data = sample("lcr-rot").take(range(40))
    LCRRot(**TINY, encoder="some/encoder").fit(data.records, data.labels).save(tmp_path / "model")
    assert not list((tmp_path / "model").rglob("model.safetensors"))
    main[0], asked[:] = "b" * 40, []
    LCRRot.load(tmp_path / "model")
    assert set(asked) == {"a" * 40}


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", '{"model_type": "gpt2"}', "must be one of bert"),
        ("config.json", '{"model_type": "bert", "n_layers": 3, "hidden_act": "relu"}', "'relu'"),
        ("config.json", "{", "config.json cannot be read"),
        ("tokenizer.json", "{}", "not a masked encoder's tokenizer"),
        ("model.safetensors", "cut", "cannot be loaded"),
        ("model.safetensors", None, "has no model.safetensors"),
    ],
)
def test_a_bad_encoder_folder_is_named(absa_lab, folder, file, content, message):
    path = shutil.copytree(folder, Path("bad")) / file
    path.write_text(content) if content else path.unlink()
    arguments = "train", "lcr-rot", sample_path("lcr-rot"), "--out", "m", "--encoder", "bad"
    assert message in absa_lab(*arguments, fails=True).err


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"encoder": "stronk"}, "Choose fast, strong"),
        ({"encoder": "fast", "encoder_layers": 3}, "must be a pair"),
    ],
)
def test_bad_encoder_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        LCRRot(**settings).fit([(TEXT, "soup"), (TEXT, "xyz")], ["good", "bad"])


def test_without_the_hub_best_is_left_out_with_the_reason(monkeypatch):
    def unreachable(*_):
        raise UnavailableError("no hub here")

    monkeypatch.setattr(checkpoint, "hub_file", unreachable)
    monkeypatch.setattr(checkpoint, "hub_checkpoint", checkpoint.hub_checkpoint.__wrapped__)
    monkeypatch.setattr(Plan, "_is_available", lambda *_: False)
    plan = Plan(["lcr-rot/laptops"], ["best", "majority"])
    assert [run.variant for run in plan.runs()] == ["majority"]
    assert "no hub here" in "".join(plan.missing)


def test_the_command_line_trains_a_tagger_with_an_encoder(absa_lab, folder):
    options = "--encoder", folder, "--units", 4, "--epochs", 8
    trained = absa_lab("train", "lcr-rot", sample_path("lcr-rot"), "--out", "m", *options)
    assert "layers 2-3" in trained.out and "exact-span F1" in trained.out
    assert "tagger" in read_json(Path("m/model.json"))
    assert "found_target" in absa_lab("predict", "m", "--text", TEXT).rows[0]


@pytest.fixture
def fast():
    try:
        found = checkpoint.find_checkpoint("fast", "en")
        found.fetch()
    except UnavailableError as error:
        pytest.skip(str(error))
    return found


def test_eight_bit_features_are_near_float32_and_the_same_to_the_bit_beside_any_rows(fast):
    passages = list(dict.fromkeys(passage(r.text, r.target) for r in sample("lcr-rot").records))
    rounded = extraction.Extractor(fast, (5, 5), measure_centres(fast.folder, 5, 3, "en"))
    together = dict(rounded.features(passages))
    for one in passages[::20]:
        assert_array_equal(dict(rounded.features([one]))[one], together[one])
    exact = dict(extraction.Extractor(fast, (5, 5)).features(passages[:40]))
    found, true = (np.concatenate([f[p] for p in exact], dtype=float) for f in (together, exact))
    assert 0 < np.std((found - true) / true.std(axis=0)) < 0.12


def test_the_fast_encoder_reads_a_word_in_its_context(fast):
    assert fast.revision == hub.REVISIONS[fast.name]
    assert json.loads((fast.folder / "config.json").read_text())["model_type"] == "bert"
    texts = ["We sat on the river bank", "I fished from the muddy bank", "I paid cash into my bank"]
    passages = [Passage.of(tokens_around(text, (), 9), True) for text in texts]
    states = dict(extraction.Extractor(fast, (5, 6)).features(passages))
    similarity = np.corrcoef([states[passage][-2] for passage in passages])
    assert similarity[0, 1] > similarity[0, 2] + 0.03
