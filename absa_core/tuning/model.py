"""The encoder's top layers in Keras, with adapters, under two plain classifiers."""

import math
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops
from keras.layers import Dense, LayerNormalization, Rescaling, Reshape

from absa_core.features.base import FEATURE_SIZE
from absa_core.features.encoders import Encoder
from absa_core.features.encoders.adapters import Adapters
from absa_core.features.encoders.layer import encoder_layer
from absa_core.features.encoders.weights import EncoderWeights
from absa_core.layers import Tensor
from absa_core.tasks.tags import Tags


class KerasOperations:
    """On (pieces, features), with all windows end to end, which makes the fastest products."""

    def __init__(self, w: EncoderWeights, start: Adapters, rank: int, mask: Tensor) -> None:
        self.w, self.start, self.rank, self.mask = w, start, rank, mask
        self.adapters: dict[str, keras.Variable] = {}

    def dense(self, x: Tensor, name: str, after_gelu: bool = False) -> Tensor:
        # `Dense(lora_rank=)` would add A B to W first, and so need all of W's gradient.
        W, b = self.w.product(name)
        A = self._thin(f"{name}.A", x.shape[-1], self.rank, "lecun_uniform")
        B = self._thin(f"{name}.B", A.units, len(b), "zeros")
        return _frozen(Dense(len(b), kernel_initializer="zeros"), x, [W, b]) + B(A(x))

    def _thin(self, name: str, inputs: int, outputs: int, initializer: str) -> Dense:
        learnt = self.start.weights.get(name)
        units = outputs if learnt is None else learnt.shape[1]
        layer = Dense(units, use_bias=False, kernel_initializer=initializer)
        layer.build((None, inputs))
        if learnt is not None:
            layer.set_weights([learnt.astype(np.float32)])
        self.adapters[name] = layer.kernel
        return layer

    def attention(self, query_key_value: Tensor) -> Tensor:
        return WindowAttention(self.w.heads)(query_key_value, self.mask)

    def gelu(self, x: Tensor) -> Tensor:
        return ops.gelu(x, approximate=False)

    def added_and_normalised(self, x: Tensor, y: Tensor, name: str) -> Tensor:
        layer = LayerNormalization(epsilon=self.w.epsilon)
        return _frozen(layer, x + y, self.w.normalisation(name))


def _frozen(layer: keras.Layer, x: Tensor, weights: list[np.ndarray]) -> Tensor:
    layer.trainable, y = False, layer(x)
    layer.set_weights(weights)
    return y


class WindowAttention(keras.layers.Layer):
    """Self-attention within each window. `is_piece` is (windows, length), and False at padding."""

    def __init__(self, heads: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.heads = heads

    def call(self, query_key_value: Tensor, is_piece: Tensor) -> Tensor:
        width = query_key_value.shape[-1] // 3
        by_head = (*ops.shape(is_piece), 3, self.heads, width // self.heads)
        q, k, v = ops.unstack(ops.reshape(query_key_value, by_head), axis=2)
        mixed = ops.dot_product_attention(q, k, v, mask=is_piece[:, None, None])
        return ops.reshape(mixed, (-1, width))

    def compute_output_spec(self, query_key_value: Tensor, is_piece: Tensor) -> Tensor:
        return keras.KerasTensor((None, query_key_value.shape[-1] // 3))


def tuning_model(encoder: Encoder, shape: tuple[int, ...], rank: int) -> tuple[keras.Model, dict]:
    """The model, and its adapters' variables by name. `shape` is that of one row's scores.

    Its inputs are the "states" below the adapters, "is_piece", and for each row of the data the
    "shares" (rows, pieces) by which its pieces are pooled. It scores "rows" and pieces' "tags".
    """
    assert encoder.adapters
    inputs = {
        "states": keras.Input((encoder.size,), name="states"),
        "is_piece": keras.Input((None,), dtype="bool", name="is_piece"),
        "shares": keras.Input((None,), name="shares"),
    }
    weights = EncoderWeights(encoder.checkpoint.folder, encoder.version)
    do = KerasOperations(weights, encoder.adapters, rank, inputs["is_piece"])
    (first, last), frozen, states = encoder.layers, encoder.adapters.frozen, [inputs["states"]]
    for number in range(frozen, last):
        states.append(encoder_layer(do, states[-1], number))
    read, (mean, spread, *_) = states[first - frozen :], encoder.moments
    scale = FEATURE_SIZE / spread
    h = Rescaling(scale / len(read), -mean * scale)(sum(read[1:], read[0]))
    rows = Dense(math.prod(shape), kernel_initializer="zeros")(ops.matmul(inputs["shares"], h))
    tags = Dense(len(Tags().classes), kernel_initializer="zeros")(h)
    return ShardedModel(inputs, {"rows": Reshape(shape)(rows), "tags": tags}), do.adapters


class ShardedModel(keras.Model):
    """Trains on batches that have one more axis in front, of shards, which the cores share out.

    The number of shards does not depend on the machine, so neither does the result.
    """

    def train_step(self, data: tuple) -> dict[str, Any]:
        def loss_and_gradients(shard: tuple) -> list[Tensor]:
            x, y, weights = shard
            with tf.GradientTape() as tape:
                scores = self(x, training=True)
                loss = sum(
                    ops.sum(weights[name] * ops.sparse_categorical_crossentropy(y[name], s, True))
                    for name, s in scores.items()
                )
            return [loss, *tape.gradient(loss, self.trainable_weights)]

        by_shard = tf.map_fn(
            tf.autograph.experimental.do_not_convert(loss_and_gradients),
            data,
            fn_output_signature=[tf.float32] * (1 + len(self.trainable_weights)),
            parallel_iterations=data[0]["states"].shape[0],
        )
        loss, *gradients = (tf.reduce_mean(values, axis=0) for values in by_shard)
        self.optimizer.apply(gradients, self.trainable_weights)
        (mean_loss,) = self.metrics
        return {"loss": mean_loss(loss)}
