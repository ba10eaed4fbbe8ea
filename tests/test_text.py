"""Tokens, targets, labels, splits and batches."""

import numpy as np
import pytest
from helpers import needs_corpus, sample

from absa_core.errors import RowError
from absa_core.features.batching import prediction_batches, training_batches
from absa_core.readers.chinese_reviews import hotel_reviews
from absa_core.tasks.aspects import Aspects
from absa_core.tasks.classes import Classes
from absa_core.tasks.labels import distinct_labels
from absa_core.tasks.records import AspectReview, Labelled, Review, TargetedReview
from absa_core.tasks.splits import hold_out
from absa_core.text import fold, language_of, text_key, tokenise
from absa_core.text.tokens import tokens_around
from absa_core.text.words import HAN_RUN
from cbsa.cleaning import clean


def tokens_of(*row, limit=80):
    record = TargetedReview.of(*row)
    return tokens_around(record.text, [(record.start, record.end)], limit)


def target_words(tokens):
    return [tokens.words[position] for position in tokens.target]


@pytest.mark.parametrize(
    "reviews",
    [lambda: sample("cbsa").records, pytest.param(hotel_reviews, marks=needs_corpus("hotel-6000"))],
)
def test_chinese_words_are_jiebas(reviews, tmp_path):
    import jieba

    reference = jieba.Tokenizer()
    reference.tmp_dir = str(tmp_path)
    for review in reviews():
        for run in HAN_RUN.findall(fold(review.text)):
            assert tokenise(run) == reference.lcut(run)


def test_cleaning_keeps_negation_degree_and_contrast():
    assert clean("满意") != clean("不满意")
    assert "".join(clean("很好，一般，但是没有，太，却，别")) == "很好一般但是没有太却别"


def test_traditional_and_full_width_forms_are_read_as_plain_ones():
    assert clean("這家酒店很乾淨，ＷｉＦｉ快") == clean("这家酒店很干净,wifi快")


def test_folding_never_moves_an_offset():
    text = "".join(map(chr, np.random.default_rng(0).integers(1, 0x1FFFF, 3000))) + "İﬁ…ß"
    assert len(fold(text)) == len(text)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("iPhone 15 很好用", "zh"),
        ("we ate 饺子 and it was great", "en"),
        ("Отлично", "other"),
        ("Das Essen war kalt und der Kellner unfreundlich", "other"),
        ("Tasty jalapeño quesadilla", "en"),
        ("Pad thai, tom yum: meh", "en"),
        ("很差 https://example.com/a/very/long/address/of/many/words", "zh"),
        ("！！！😀", None),
    ],
)
def test_language(text, language):
    assert language_of(text) == language


def test_an_occurrence_or_offsets_pick_between_two_mentions():
    text = "The tea was cold but the iced tea was great"
    assert TargetedReview.of(text, "tea", 2) == TargetedReview.of(text, "tea", None, 30)
    assert TargetedReview.of(text, "tea", "1.0").start == 4
    assert AspectReview.of(text, "TEA").mentions == ((4, 7), (30, 33))
    with pytest.raises(RowError, match="ambiguous"):
        TargetedReview.of(text, "tea")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (("the steak was fine", "tea"), "not found"),
        (("the steak was fine", " "), "no target"),
        (("the steak was fine", "steak", 2), "bad occurrence"),
        (("the steak was fine", "steak", None, 0), "bad offsets"),
        (("the steak was fine", "steak", None, "x"), "bad start"),
        (("a " * 100_001, "a"), "too long"),
    ],
)
def test_a_target_that_cannot_be_placed_names_the_cause(row, cause):
    with pytest.raises(RowError, match=cause):
        TargetedReview.of(*row)


def test_tokens_break_at_a_targets_edges():
    assert target_words(tokens_of("WiFi/TV broken", "wifi")) == ["wifi"]
    assert target_words(tokens_of("the battery\n life is poor", "Battery life")) == [
        "battery",
        "life",
    ]
    assert "服务员" in tokenise("服务员态度很好")
    tokens = tokens_of("服务员态度很好", "服务")
    assert target_words(tokens) == ["服务"] and "".join(tokens.words) == "服务员态度很好"


@pytest.mark.parametrize("position", [0, 399, 499])
def test_a_window_around_the_target_is_kept(position):
    tokens = tokens_of(" ".join(f"w{n}" for n in range(500)), f"w{position}")
    assert (len(tokens.words), tokens.total) == (80, 500)
    assert target_words(tokens) == [f"w{position}"]
    assert tokens.target[0] == {0: 0, 399: 39, 499: 79}[position]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["5", "1", "10", "1.0"], ["1", "5", "10"]),
        ([1, -1, 0, 1.0], [-1, 0, 1]),
        (["Positive ", "Positive ", "positive", "NEG"], ["NEG", "Positive"]),
        (["好评", "差评 "], ["好评", "差评"]),
    ],
)
def test_labels_are_kept_by_name(labels, classes):
    assert distinct_labels(labels) == classes


def test_validation_shares_no_text_and_takes_no_class_away():
    texts = [f"review number {n // 3}" + "!" * (n % 3) for n in range(300)] + ["the rare one"]
    data = Labelled(list(map(Review, texts)), [n // 3 % 2 for n in range(300)] + ["rare"])
    for seed in range(5):
        kept, held = hold_out(data, Classes, 0.1, seed)
        assert len(held) == 30 and sorted(kept + held) == list(range(301)) and 300 in kept
        assert not {text_key(texts[i]) for i in kept} & {text_key(texts[i]) for i in held}


def test_an_aspect_with_one_row_is_always_trained_on():
    labels = [{"price": "good"}] * 19 + [{"view": "good"}]
    data = Labelled([Review(f"review {n}") for n in range(20)], labels)
    assert all(19 in hold_out(data, Aspects, 0.5, seed)[0] for seed in range(20))


def test_batches_hold_every_text_once_with_little_padding():
    lengths = np.random.default_rng(0).integers(1, 100, 3000)
    training = training_batches(lengths, 32, np.random.default_rng(0))
    for batches in (training, list(prediction_batches(lengths))):
        assert sorted(np.concatenate(batches)) == list(range(3000))
        assert sum(len(b) * lengths[b].max() for b in batches) < 1.15 * lengths.sum()
