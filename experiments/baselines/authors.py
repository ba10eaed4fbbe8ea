"""LCR-Rot as its authors' code has it (github.com/NUSTM/ABSC), which differs from the paper."""

from collections.abc import Mapping

import keras
from keras import ops
from keras.layers import Dense, Dropout

from absa_core.layers import (
    LSTMCell,
    MeanPooling,
    Pooling,
    Probabilities,
    Recurrence,
    Shape,
    Tensor,
    TextInput,
    masked_softmax,
    weighted_sum,
)
from absa_core.settings import NetworkSettings

L2 = 1.5e-5  # theirs is half of 1e-5, on a loss that is a third of Keras's


def authors_lcr_rot(features: Mapping[str, int], classes: int, s: NetworkSettings) -> keras.Model:
    """The contexts attend to the target first, and the target then attends to the contexts."""
    left, target, right = (TextInput(features, part) for part in ("left", "target", "right"))

    def bilstm(text: TextInput, name: str) -> Tensor:
        # With a noise shape, each position gets its own dropout, and not each distinct word.
        x = Dropout(s.input_dropout, noise_shape=(None, None, None))(text.words)
        return Recurrence(LSTMCell(s.units), name=name)(x, mask=text.mask)

    h_t, v = bilstm(target, "target_lstm"), []
    for side, text in (("left", left), ("right", right)):
        h = bilstm(text, f"{side}_lstm")
        mean = MeanPooling()(h, mask=text.mask)
        r_t = LinearAttention(name=f"target_{side}")(h_t, mean, mask=target.mask)
        v += [LinearAttention(name=side)(h, r_t, mask=text.mask), r_t]
    classifier = Dense(classes, kernel_regularizer=keras.regularizers.L2(L2), name="classifier")
    scores = classifier(Dropout(s.dropout)(ops.concatenate(v, axis=-1)))
    inputs = left.inputs | target.inputs | right.inputs
    return keras.Model(inputs, Probabilities(name="probabilities")(scores))


@keras.saving.register_keras_serializable("absa_lab")
class LinearAttention(Pooling):
    """`BilinearAttention` without its tanh and bias: alpha = softmax(h W query)."""

    def build(self, h_shape: Shape, query_shape: Shape) -> None:
        self.W = self.add_weight(
            shape=(query_shape[-1], h_shape[-1]),
            initializer=keras.initializers.RandomUniform(-0.1, 0.1),
            regularizer=keras.regularizers.L2(L2),
            name="W",
        )

    def call(self, h: Tensor, query: Tensor, mask: Tensor) -> Tensor:
        scores = ops.einsum("btf,bf->bt", h, ops.matmul(query, self.W))
        return weighted_sum(masked_softmax(scores, mask), h)
