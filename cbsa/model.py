"""CBSA, from the word vectors at the bottom of the paper's figure to the softmax at its top."""

from collections.abc import Mapping

import keras
from keras.layers import Dense, Dropout

from absa_core.layers import LSTMCell, Probabilities, Recurrence, TextInput
from cbsa.layers import PooledSparseSelfAttention
from cbsa.settings import DEFAULTS, CBSASettings


def cbsa_model(
    features: Mapping[str, int],
    classes: int,
    s: CBSASettings = DEFAULTS.network,
    attention: keras.Layer | None = None,
) -> keras.Model:
    """`attention` replaces the paper's. It takes (states, mask=) and gives one vector a review.

    >>> cbsa_model({"vectors": 300}, classes=2).output.shape
    (None, 2)
    """
    review = TextInput(features)
    x = Dropout(s.input_dropout)(review.words)  # (batch, n, features)
    h = Recurrence(LSTMCell(s.units), name="lstm")(x, mask=review.mask)  # (batch, n, 2 units)
    # The paper does not say how the attended words become one vector; we take their mean.
    attention = attention or PooledSparseSelfAttention(
        s.heads, s.c, s.k, s.pattern, name="attention"
    )
    v = attention(h, mask=review.mask)  # (batch, 2 units)
    scores = Dense(classes, name="classifier")(Dropout(s.dropout)(v))
    return keras.Model(review.inputs, Probabilities(name="probabilities")(scores), name="cbsa")
