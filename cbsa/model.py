"""CBSA: word vectors, BiLSTM, sparse self-attention, dropout, softmax."""

import keras

from absa_core.layers import LSTMCell, Recurrence, Tensor
from absa_core.network import Inputs, Network
from cbsa.layers import PooledSparseSelfAttention
from cbsa.settings import CBSASettings


@keras.saving.register_keras_serializable("absa_lab")
class CBSAModel(Network):
    """The paper does not say how the attended words become one vector; we take their mean."""

    settings_type = CBSASettings

    def make_layers(self) -> None:
        s = self.settings
        self.lstm = Recurrence(LSTMCell(s.units), name="lstm")
        self.attention = PooledSparseSelfAttention(s.heads, s.c, s.k, s.pattern, name="attention")
        self.classifier = keras.layers.Dense(self.score_shape[0], name="classifier")

    def forward(self, inputs: Inputs, training: bool) -> tuple[Tensor, dict[str, Tensor]]:
        h = self.read(self.lstm, inputs, training)  # (batch, n, 2 units)
        review, received = self.attention(h, mask=inputs["mask"])  # (batch, 2 units)
        return self.classifier(self.dropout(review, training=training)), {"heads": received}
