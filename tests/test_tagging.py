"""Finding targets in bare text."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import TINY, check_behaviour, needs_corpus, sample, sample_path, write_vectors
from numpy.testing import assert_allclose

from absa_core.errors import DataWarning, InputError
from absa_core.features.reading import Reading
from absa_core.tagging.tagger import TargetTagger
from absa_core.tagging.targeted import Opinion
from absa_core.tasks.classes import Classes
from absa_core.tasks.records import Labelled, Review
from absa_core.tasks.tags import Tags
from absa_core.text import tokenise
from absa_core.text.parts import WORDS_IN_A_PART, parts_of
from experiments import corpora
from experiments.evaluation import opinions
from experiments.evaluation.metrics import PROTOCOLS
from lcr_rot import LCRRot
from sentic import SenticLSTM


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    data = sample("lcr-rot")
    words = {word for record in data.records for word in tokenise(record.text)}
    vectors = write_vectors(tmp_path_factory.mktemp("wide") / "vectors.txt", words, 128)
    model = LCRRot(**TINY | {"epochs": 12}, vectors=vectors)
    return model.fit(data.records, data.labels).fit_tagger(data.records, ["We came at night."])


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    model.save(folder := tmp_path_factory.mktemp("tagging") / "model")
    return folder


@pytest.fixture(scope="module")
def targets():
    spans = {}
    for record in sample("lcr-rot").records:
        spans.setdefault(record.text, []).append((record.start, record.end))
    return {text: sorted(set(found)) for text, found in spans.items()}


@pytest.fixture(scope="module")
def mixed(targets):
    return next(text for text, spans in targets.items() if len(spans) == 2)


def test_the_tagger_learns_the_targets_and_the_model_scores_them(model, targets):
    found = model.predict_opinions(list(targets))
    right = [
        [(o.start, o.end) for o in row] == s for row, s in zip(found, targets.values(), strict=True)
    ]
    assert np.mean(right) > 0.55
    rows = [
        (text, o.target, None, o.start)
        for text, row in zip(targets, found, strict=True)
        for o in row
    ]
    assert [o.label for row in found for o in row] == list(model.predict(rows))
    check_behaviour("tagger", model.tagger_, list(targets))


def test_a_long_review_is_tagged_to_its_end(model, targets, mixed):
    sentence = mixed.rstrip(".") + ". "
    sizes = [len(words) for _, words in parts_of("tea " * 200, by_sentence=True)]
    assert (max(sizes), sum(sizes)) == (WORDS_IN_A_PART, 200)
    (found,) = model.predict_opinions([sentence * 40])
    start, end = (39 * len(sentence) + place for place in targets[mixed][-1])
    assert (found[-1].start, found[-1].end) == (start, end)


def test_a_model_of_sentences_scores_each_target_in_its_own(model, targets):
    texts = [text.rstrip(".!") + ". " for text in list(targets)[::20]]
    review = "".join(texts)
    apart = [opinion for own in model.predict_opinions(texts) for opinion in own]
    (together,) = model.predict_opinions([review])
    assert [review[o.start : o.end] for o in together] == [o.target for o in apart]
    assert_allclose(
        [o.probabilities for o in together], [o.probabilities for o in apart], atol=1e-5
    )


def test_function_words_are_trimmed_unless_the_training_targets_have_them(model):
    pronouns = {f"It was fine, and it cost {n}": [(0, 2), (17, 19)] for n in range(60)}
    tagger = TargetTagger(model.predictor_.featuriser, units=8).fit(pronouns, 15, None)
    assert model.tagger_.trims_ and tagger.find(list(pronouns)[:1]) == [[(0, 2), (17, 19)]]
    tagger.trims_ = True
    assert tagger.find(list(pronouns)[:1]) == [[]]


def test_a_model_of_whole_reviews_keeps_them_whole():
    reviews = [Review(f"Soup {n} came. The tea was cold.") for n in range(2)]
    reviews += [Review(f"Nice tea {n}.") for n in range(7)]
    assert not Reading.learn(reviews, Review).by_sentence
    assert Reading.learn(reviews[1:], Review).by_sentence


def test_texts_that_cannot_be_read_get_a_warning_and_no_opinions(model, fitted):
    with pytest.warns(DataWarning, match="empty text.*wrong language"):
        assert model.predict_opinions(["", "房间很好"]) == [[], []]
    assert model.predict_opinions([]) == []
    with pytest.raises(InputError, match="no tagger"):
        fitted["lcr-rot"].predict_opinions(["The soup"])


def test_predict_and_explain_find_targets_only_where_the_file_has_none(
    absa_lab, model, folder, mixed
):
    Path("bare.csv").write_text(f'id,text\n1,"{mixed}"\n2,\n3,房间很好\n4,was\n', encoding="utf-8")
    rows, (expected,) = (
        absa_lab("predict", folder, "bare.csv").rows,
        model.predict_opinions([mixed]),
    )
    assert [(r["found_target"], int(r["found_start"]), r["prediction"]) for r in rows[:2]] == [
        (o.target, o.start, o.label) for o in expected
    ]
    assert [(r["id"], r["status"].split(":")[0]) for r in rows[2:]] == [
        ("2", "empty text"),
        ("3", "wrong language"),
        ("4", "no target found in the text"),
    ]
    (given,) = absa_lab("predict", folder, "--text", mixed, "--target", expected[0].target).rows
    assert "found_target" not in given
    assert "Cards: 2" in absa_lab("explain", folder, "--text", mixed, "--out", "a.html").err


def test_a_blank_target_is_found_by_the_tagger(absa_lab, folder, model, mixed):
    (expected,) = model.predict_opinions([mixed])
    given = f'"{mixed}",{expected[0].target}'
    Path("a.csv").write_text(f'text,target\n{given}\n"{mixed}",\n', encoding="utf-8")
    first, *found = absa_lab("predict", folder, "a.csv").rows
    assert [row["found_target"] for row in found] == [o.target for o in expected]
    assert first["p_positive"] == found[0]["p_positive"]


def test_offsets_of_found_targets_index_the_text_as_it_was_typed(model, mixed):
    marked = f'<p class="a">&nbsp;{mixed}</p>'
    plain, found = model.predict_opinions([mixed, marked])
    assert [marked[o.start : o.end] for o in found] == [o.target for o in plain] != []


def test_sentic_lstm_gathers_the_mentions_of_a_target_that_it_finds(absa_lab, tables):
    options = "--vectors", tables.vectors, "--concepts", tables.concepts, "--epochs", 12
    absa_lab("train", "sentic", sample_path("sentic"), "--out", "m", "--tagger", *options)
    ((opinion,),) = SenticLSTM.load("m").predict_opinions(["Ashby is cheap, and ASHBY is safe"])
    assert (opinion.target, opinion.start) == ("Ashby", 0) and isinstance(opinion.label, dict)
    refused = absa_lab("train", "cbsa", sample_path("cbsa"), "--out", "c", "--tagger", fails=True)
    assert "no --tagger" in refused.err


def test_the_epoch_is_chosen_by_exact_spans():
    found, gold = np.eye(3)[[[1, 2, 0, 1], [1, 0, 0, 0]]], np.array([[1, 2, 0, 0], [1, 2, 0, 0]])
    assert Tags().quality(found, gold) == 2 * 1 / (3 + 2)


def test_opinions_count_only_with_the_exact_span_and_conflict_has_no_polarity():
    gold = [[(0, 3, "good"), (5, 9, "bad"), (10, 12, "conflict")], [(0, 4, "good")], []]
    found = [[(0, 3, "good"), (5, 9, "good"), (10, 12, "bad")], [(0, 2, "good")], [(1, 2, "bad")]]
    model = SimpleNamespace(
        task_=Classes(["bad", "good"]),
        predict_opinions=lambda _: [[Opinion("", *o, None) for o in row] for row in found],
    )
    test = Labelled(list(map(Review, "abc")), gold)
    scores = PROTOCOLS["opinions"](opinions.predictions(model, test, list("abc")))
    assert scores == pytest.approx({"span_f1": 600 / (5 + 4), "opinion_f1": 200 / (4 + 3)})


@needs_corpus("semeval2014")
@pytest.mark.parametrize(("name", "spans"), [("RESTAURANTS_BARE", 1134), ("LAPTOPS_BARE", 654)])
def test_tagging_is_tested_on_every_sentence_and_span(name, spans):
    test = getattr(corpora, name).split(0).test
    assert (len(test), sum(map(len, test.labels))) == (800, spans)
