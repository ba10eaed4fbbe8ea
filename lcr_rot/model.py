"""LCR-Rot: three separate BiLSTMs, rotatory attention, softmax."""

import keras
from keras import ops

from absa_core.layers import LSTMCell, Recurrence, Tensor
from absa_core.network import Inputs, Network
from lcr_rot.layers import RotatoryAttention
from lcr_rot.settings import LCRRotSettings


@keras.saving.register_keras_serializable("absa_lab")
class LCRRotModel(Network):
    """Takes `Network`'s inputs three times, prefixed `left_`, `target_` and `right_`."""

    settings_type = LCRRotSettings

    def make_layers(self) -> None:
        s = self.settings
        self.left = Recurrence(LSTMCell(s.units), name="left_lstm")
        self.right = Recurrence(LSTMCell(s.units), name="right_lstm")
        if s.target_lstm:
            self.target = Recurrence(LSTMCell(s.units), name="target_lstm")
        # One vector for the target leaves nothing to attend to in it.
        rotation = s.rotation if s.target_lstm else "contexts-only"
        self.attention = RotatoryAttention(s.hops, rotation, name="attention")
        self.classifier = keras.layers.Dense(self.score_shape[0], name="classifier")

    def forward(self, inputs: Inputs, training: bool) -> tuple[Tensor, dict[str, Tensor]]:
        h_l = self.read(self.left, inputs, training, "left_")  # (batch, L, 2 units)
        h_r = self.read(self.right, inputs, training, "right_")  # (batch, R, 2 units)
        if self.settings.target_lstm:
            h_t = self.read(self.target, inputs, training, "target_")  # (batch, M, 2 units)
        else:
            vectors = self.input_dropout(inputs["target_vectors"], training=training)
            h_t = ops.take(vectors, inputs["target_rows"], axis=0)
        masks = [inputs["left_mask"], inputs["target_mask"], inputs["right_mask"]]
        v, alpha = self.attention([h_l, h_t, h_r], mask=masks)  # (batch, 8 units)
        return self.classifier(self.dropout(v, training=training)), alpha
