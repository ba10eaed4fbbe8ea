"""The networks of the neural baselines, from the layers that the three models use."""

import keras
from keras import ops

from absa_core.layers import (
    AttentionPooling,
    LSTMCell,
    Recurrence,
    Tensor,
    masked_mean,
    weighted_sum,
)
from absa_core.network import Inputs, Network
from lcr_rot.layers import BilinearAttention


class _Encoder(Network):
    """A network that makes one vector of its inputs, and classifies that."""

    def make_layers(self) -> None:
        self.classifier = keras.layers.Dense(self.score_shape[0], name="classifier")

    def encode(self, inputs: Inputs, training: bool) -> Tensor:
        raise NotImplementedError

    def forward(self, inputs: Inputs, training: bool) -> tuple[Tensor, dict[str, Tensor]]:
        return self.classifier(self.dropout(self.encode(inputs, training), training=training)), {}

    def lstm(self, direction: str, name: str = "lstm") -> Recurrence:
        return Recurrence(LSTMCell(self.settings.units), direction, name=name)

    def words(self, inputs: Inputs, training: bool) -> Tensor:
        """(batch, time, features), with zeros at padding."""
        vectors = self.input_dropout(inputs["vectors"], training=training)
        return ops.take(vectors, inputs["rows"], axis=0)


def _at_last_word(h: Tensor, mask: Tensor) -> Tensor:
    words = ops.cast(mask, h.dtype)
    return weighted_sum(words - ops.pad(words[:, 1:], ((0, 0), (0, 1))), h)


class CNN(_Encoder):
    """Kim 2014: filters three, four and five words wide, and the maximum of each."""

    def make_layers(self) -> None:
        super().make_layers()
        self.filters = [
            keras.layers.Conv1D(
                100, width, padding="same", activation="relu", name=f"width_{width}"
            )
            for width in (3, 4, 5)
        ]

    def encode(self, inputs: Inputs, training: bool) -> Tensor:
        x = self.words(inputs, training)
        is_word = ops.cast(inputs["mask"], x.dtype)[..., None]
        return ops.concatenate([ops.max(f(x) * is_word, axis=1) for f in self.filters], axis=-1)


class LSTM(_Encoder):
    """The last state."""

    def make_layers(self) -> None:
        super().make_layers()
        self.recurrence = self.lstm("forward")

    def encode(self, inputs: Inputs, training: bool) -> Tensor:
        return _at_last_word(self.read(self.recurrence, inputs, training), inputs["mask"])


class BiLSTM(_Encoder):
    """The last state of each direction."""

    def make_layers(self) -> None:
        super().make_layers()
        self.recurrence = self.lstm("both")

    def encode(self, inputs: Inputs, training: bool) -> Tensor:
        forward, backward = ops.split(self.read(self.recurrence, inputs, training), 2, axis=-1)
        return ops.concatenate([_at_last_word(forward, inputs["mask"]), backward[:, 0]], axis=-1)


class TDLSTM(_Encoder):
    """Tang et al. 2016: two LSTMs run from the sentence's ends through the target."""

    def make_layers(self) -> None:
        super().make_layers()
        self.left, self.right = self.lstm("forward", "left"), self.lstm("backward", "right")

    def encode(self, inputs: Inputs, training: bool) -> Tensor:
        left = _at_last_word(self.read(self.left, inputs, training, "left_"), inputs["left_mask"])
        right = self.read(self.right, inputs, training, "right_")[:, 0]
        return ops.concatenate([left, right], axis=-1)


class ATAELSTM(_Encoder):
    """Wang et al. 2016: the target's mean vector joins every word, and every state in attention."""

    def make_layers(self) -> None:
        super().make_layers()
        self.recurrence = self.lstm("forward")
        self.attention = AttentionPooling(self.settings.units, name="attention")
        self.combine = keras.layers.Dense(self.settings.units, activation="tanh", name="combine")

    def encode(self, inputs: Inputs, training: bool) -> Tensor:
        x, mask = self.words(inputs, training), inputs["mask"]
        target = masked_mean(x, inputs["target"])[:, None] * ops.ones_like(x)
        h = self.recurrence(ops.concatenate([x, target], axis=-1), mask=mask)
        _, alpha = self.attention(ops.concatenate([h, target], axis=-1), mask=mask)
        return self.combine(ops.concatenate([weighted_sum(alpha, h), _at_last_word(h, mask)], -1))


class IAN(_Encoder):
    """Ma et al. 2017: the sentence and the target each attend to the other's mean."""

    def make_layers(self) -> None:
        super().make_layers()
        self.context, self.target = self.lstm("forward", "context"), self.lstm("forward", "target")
        self.to_context = BilinearAttention(name="to_context")
        self.to_target = BilinearAttention(name="to_target")

    def encode(self, inputs: Inputs, training: bool) -> Tensor:
        h_c, m_c = self.read(self.context, inputs, training), inputs["mask"]
        h_t, m_t = self.read(self.target, inputs, training, "target_"), inputs["target_mask"]
        context, _ = self.to_context(h_c, masked_mean(h_t, m_t), mask=m_c)
        target, _ = self.to_target(h_t, masked_mean(h_c, m_c), mask=m_t)
        return ops.concatenate([context, target], axis=-1)
