"""The networks of the neural baselines, from the layers that the three models use."""

from collections.abc import Mapping

import keras
from keras import ops
from keras.layers import Conv1D, Dense, Dropout

from absa_core.layers import (
    AttentionPooling,
    LSTMCell,
    MeanPooling,
    Probabilities,
    Recurrence,
    Tensor,
    TextInput,
    weighted_sum,
)
from absa_core.settings import NetworkSettings
from lcr_rot.layers import BilinearAttention

Features = Mapping[str, int]


def cnn(features: Features, classes: int, s: NetworkSettings) -> keras.Model:
    """Kim 2014: filters three, four and five words wide, and the maximum of each."""
    text = TextInput(features)
    x, is_word = Dropout(s.input_dropout)(text.words), ops.cast(text.mask, "float32")[..., None]
    filters = [
        Conv1D(100, n, padding="same", activation="relu", name=f"width_{n}") for n in (3, 4, 5)
    ]
    return _classifier([ops.max(f(x) * is_word, axis=1) for f in filters], classes, s, text)


def lstm(features: Features, classes: int, s: NetworkSettings) -> keras.Model:
    """The last state."""
    text = TextInput(features)
    return _classifier([_at_last_word(_states(text, s, "forward"), text.mask)], classes, s, text)


def bilstm(features: Features, classes: int, s: NetworkSettings) -> keras.Model:
    """The last state of each direction."""
    text = TextInput(features)
    forward, backward = ops.split(_states(text, s, "both"), 2, axis=-1)
    return _classifier([_at_last_word(forward, text.mask), backward[:, 0]], classes, s, text)


def td_lstm(features: Features, classes: int, s: NetworkSettings) -> keras.Model:
    """Tang et al. 2016: two LSTMs run from the sentence's ends through the target."""
    left, right = TextInput(features, "left_and_target"), TextInput(features, "target_and_right")
    from_left = _at_last_word(_states(left, s, "forward", "left"), left.mask)
    from_right = _states(right, s, "backward", "right")[:, 0]
    return _classifier([from_left, from_right], classes, s, left, right)


def atae_lstm(features: Features, classes: int, s: NetworkSettings) -> keras.Model:
    """Wang et al. 2016: the target's mean vector joins every word, and every state in attention."""
    text = TextInput(features)
    x = Dropout(s.input_dropout)(text.words)
    target = MeanPooling()(x, mask=text.is_target)[:, None] * ops.ones_like(x)
    recurrence = Recurrence(LSTMCell(s.units), "forward", name="lstm")
    h = recurrence(ops.concatenate([x, target], axis=-1), mask=text.mask)
    _, alpha = AttentionPooling(s.units, name="attention")(
        ops.concatenate([h, target], axis=-1), mask=text.mask, return_attention_scores=True
    )
    both = ops.concatenate([weighted_sum(alpha, h), _at_last_word(h, text.mask)], axis=-1)
    return _classifier([Dense(s.units, "tanh", name="combine")(both)], classes, s, text)


def ian(features: Features, classes: int, s: NetworkSettings) -> keras.Model:
    """Ma et al. 2017: the sentence and the target each attend to the other's mean."""
    text, target = TextInput(features), TextInput(features, "target")
    h_c, h_t = _states(text, s, "forward", "context"), _states(target, s, "forward", "target")
    mean_c, mean_t = MeanPooling()(h_c, mask=text.mask), MeanPooling()(h_t, mask=target.mask)
    v_c = BilinearAttention(name="to_context")(h_c, mean_t, mask=text.mask)
    v_t = BilinearAttention(name="to_target")(h_t, mean_c, mask=target.mask)
    return _classifier([v_c, v_t], classes, s, text, target)


def _states(text: TextInput, s: NetworkSettings, direction: str, name: str = "lstm") -> Tensor:
    x = Dropout(s.input_dropout)(text.words)
    return Recurrence(LSTMCell(s.units), direction, name=name)(x, mask=text.mask)


def _at_last_word(h: Tensor, mask: Tensor) -> Tensor:
    words = ops.cast(mask, h.dtype)
    words_left = ops.flip(ops.cumsum(ops.flip(words, axis=1), axis=1), axis=1)
    return weighted_sum(words * ops.cast(ops.equal(words_left, 1), h.dtype), h)


def _classifier(
    vectors: list[Tensor], classes: int, s: NetworkSettings, *texts: TextInput
) -> keras.Model:
    scores = Dense(classes, name="classifier")(
        Dropout(s.dropout)(ops.concatenate(vectors, axis=-1))
    )
    inputs = {name: x for text in texts for name, x in text.inputs.items()}
    return keras.Model(inputs, Probabilities(name="probabilities")(scores))
