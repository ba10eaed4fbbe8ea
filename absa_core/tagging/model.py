"""The tagger's network: a BiLSTM, and a softmax at each word."""

from collections.abc import Mapping

import keras
from keras.layers import Dense, Dropout

from absa_core.layers import LSTMCell, Probabilities, Recurrence, TextInput


def tagger_model(features: Mapping[str, int], tags: int, units: int) -> keras.Model:
    text = TextInput(features)
    h = Recurrence(LSTMCell(units), name="lstm")(Dropout(0.3)(text.words), mask=text.mask)
    scores = Dense(tags, name="classifier")(Dropout(0.5)(h))  # (batch, time, tags)
    return keras.Model(text.inputs, Probabilities(name="probabilities")(scores), name="tagger")
