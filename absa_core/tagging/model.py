"""The tagger's network: a BiLSTM, and a softmax at each word."""

import keras
from keras import ops

from absa_core.layers import LSTMCell, Recurrence, Tensor
from absa_core.network import Inputs, Network

CERTAIN = 30.0  # padding's score for "no tag", so that it adds nothing to the loss


@keras.saving.register_keras_serializable("absa_lab")
class TaggerModel(Network):
    def make_layers(self) -> None:
        self.lstm = Recurrence(LSTMCell(self.settings.units), name="lstm")
        self.classifier = keras.layers.Dense(self.score_shape[1], name="classifier")

    def forward(self, inputs: Inputs, training: bool) -> tuple[Tensor, dict[str, Tensor]]:
        h = self.read(self.lstm, inputs, training)  # (batch, time, 2 units)
        scores = self.classifier(self.dropout(h, training=training))
        positions, tags = self.score_shape
        padding = ((0, 0), (0, positions - ops.shape(scores)[1]), (0, 0))
        is_word = ops.pad(inputs["mask"][..., None], padding)
        return ops.where(is_word, ops.pad(scores, padding), CERTAIN * ops.one_hot(0, tags)), {}
