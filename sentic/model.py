"""Sentic LSTM: a commonsense BiLSTM, attention over the target, then over the sentence."""

from collections.abc import Mapping

import keras
from keras.layers import Add, Concatenate, Dense, Dropout, Flatten, Reshape

from absa_core.layers import (
    AttentionPooling,
    LSTMCell,
    MeanPooling,
    Probabilities,
    Recurrence,
    Tensor,
    TextInput,
)
from sentic.cells import RecallCell, SenticCell, SenticRecallCell
from sentic.layers import AspectAttention, AspectClassifier, ConceptPooling
from sentic.settings import DEFAULTS, SenticSettings

MEMORY_HOPS = 4


def sentic_model(
    features: Mapping[str, int],
    aspects: int,
    classes: int,
    s: SenticSettings = DEFAULTS.network,
    cell: keras.Layer | None = None,
    target_attention: keras.Layer | None = None,
    sentence_attention: keras.Layer | None = None,
) -> keras.Model:
    """The last three arguments replace the paper's layers, and are called as those are.

    The feature "concepts" is a word's four concept vectors in a row, padded with zeros.

    >>> sentic_model({"vectors": 150, "concepts": 4 * 100}, aspects=12, classes=3).output.shape
    (None, 12, 3)
    """
    text = TextInput(features)
    x = text.words  # (batch, time, features)
    if s.knowledge != "none":
        # mu = the mean of the word's concepts; zero if there is none
        pooling = ConceptPooling(attend=s.knowledge == "attention", name="concept_pooling")
        x = Concatenate(name="word_and_concept")([x, pooling(text.feature("concepts"), x)])
    cell = cell or _cell(s, concept_size=x.shape[-1] - text.words.shape[-1])
    h = Recurrence(cell, name="lstm")(Dropout(s.input_dropout)(x), mask=text.mask)

    # v_t = H' softmax(W2 tanh(W1 H')), where H' is the states at the target's words
    target_attention = target_attention or _target_attention(s)
    v_t = target_attention(h, mask=text.is_target)  # (batch, 2 units)

    if s.sentence_attention == "aspect":
        sentence_attention = sentence_attention or _sentence_attention(s, aspects)
        v_s = sentence_attention(h, v_t, mask=text.mask)  # (batch, aspects, 2 units)
        scores = AspectClassifier(classes, name="classifier")(Dropout(s.dropout)(v_s))
    else:
        scores = _baseline_scores(s, h, v_t, text.mask, aspects, classes)
    return keras.Model(text.inputs, Probabilities(name="probabilities")(scores), name="sentic")


def _cell(s: SenticSettings, concept_size: int) -> keras.Layer:
    cells = {"sentic": SenticCell, "recall": RecallCell, "sentic-recall": SenticRecallCell}
    return cells[s.knowledge](s.units, concept_size) if s.knowledge in cells else LSTMCell(s.units)


def _target_attention(s: SenticSettings) -> keras.Layer:
    name = "target_attention"
    return (
        AttentionPooling(s.attention_units, name=name)
        if s.target_attention
        else MeanPooling(name=name)
    )


def _sentence_attention(s: SenticSettings, aspects: int) -> keras.Layer:
    return AspectAttention(aspects, s.attention_units, name="sentence_attention")


def _baseline_scores(
    s: SenticSettings, h: Tensor, v: Tensor, mask: Tensor, aspects: int, classes: int
) -> Tensor:
    """All aspects share one summary, so each needs weights of its own."""
    if s.sentence_attention == "memory":
        memory, hop = _sentence_attention(s, 1), Dense(2 * s.units, name="hop")
        for _ in range(MEMORY_HOPS):
            v = Add()([Flatten()(memory(h, v, mask=mask)), hop(v)])
    scores = Dense(aspects * classes, name="classifier")(Dropout(s.dropout)(v))
    return Reshape((aspects, classes))(scores)
