"""LCR-Rot, from the three BiLSTMs at the bottom of the paper's figure to the softmax at its top."""

from collections.abc import Mapping

import keras
from keras.layers import Dense, Dropout

from absa_core.layers import LSTMCell, Probabilities, Recurrence, Tensor, TextInput
from lcr_rot.layers import RotatoryAttention
from lcr_rot.settings import DEFAULTS, LCRRotSettings


def lcr_rot_model(
    features: Mapping[str, int],
    classes: int,
    s: LCRRotSettings = DEFAULTS.network,
    attention: keras.Layer | None = None,
) -> keras.Model:
    """`attention` replaces the paper's. It is called as `RotatoryAttention` is.

    >>> lcr_rot_model({"vectors": 300}, classes=3).output.shape
    (None, 3)
    """
    left, target, right = (TextInput(features, part) for part in ("left", "target", "right"))

    def bilstm(text: TextInput, name: str) -> Tensor:
        x = Dropout(s.input_dropout)(text.words)
        return Recurrence(LSTMCell(s.units), name=name)(x, mask=text.mask)

    h_l = bilstm(left, "left_lstm")  # (batch, L, 2 units)
    h_r = bilstm(right, "right_lstm")  # (batch, R, 2 units)
    if s.target_lstm:
        h_t, rotation = bilstm(target, "target_lstm"), s.rotation  # (batch, M, 2 units)
    else:  # an ablation: one mean vector for the target leaves nothing to attend to in it
        h_t, rotation = Dropout(s.input_dropout)(target.words), "contexts-only"
    attention = attention or RotatoryAttention(s.hops, rotation, name="attention")
    v = attention([h_l, h_t, h_r], mask=[left.mask, target.mask, right.mask])  # (batch, 8 units)
    scores = Dense(classes, name="classifier")(Dropout(s.dropout)(v))
    inputs = left.inputs | target.inputs | right.inputs
    return keras.Model(inputs, Probabilities(name="probabilities")(scores), name="lcr_rot")
