"""The three models from stock Keras layers, with TensorFlow's own threading and oneDNN on."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from absa_core import backend
from experiments.bench.workloads import Work

os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
backend.start(threads_an_operation=0)

import keras  # noqa: E402
import tensorflow as tf  # noqa: E402
from keras import layers, ops  # noqa: E402

Tensor = Any


def _softmax(scores: Tensor, mask: Tensor) -> Tensor:
    return ops.softmax(ops.where(mask, scores, -1e9)) * ops.cast(mask, "float32")


def _mean(h: Tensor, mask: Tensor) -> Tensor:
    weights = ops.cast(mask, "float32")
    return ops.einsum("bt,btf->bf", weights, h) / ops.maximum(ops.sum(weights, 1, keepdims=True), 1)


class _Peer(keras.Model):
    def __init__(self, settings: Any, table: np.ndarray, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.s, self.shape = settings, shape
        self.embedding = layers.Embedding(*table.shape, weights=[table], trainable=False)
        self.input_dropout = layers.Dropout(settings.input_dropout)
        self.dropout = layers.Dropout(settings.dropout)
        self.classifier = layers.Dense(shape[-1])
        self.pushes = tf.Variable(tf.zeros(table.shape), trainable=False)
        self.read_words: Any = None
        self.make_layers()

    def bilstm(self) -> layers.Layer:
        return layers.Bidirectional(layers.LSTM(self.s.units, return_sequences=True))

    def read(self, lstm: layers.Layer, words: Tensor) -> Tensor:
        x = self.embedding(words)
        if self.read_words:
            x = self.read_words(words, x)
        return lstm(self.input_dropout(x), mask=words > 0)

    def train_step(self, data: tuple) -> dict[str, Any]:
        """With adversarial training as ours has it: in one pass, from a table of pushes."""
        if not self.s.adversarial:
            return super().train_step(data)
        (x, y), read = data, list[tuple[Tensor, Tensor]]()

        def pushed(words: Tensor, vectors: Tensor) -> Tensor:
            tape.watch(vectors)
            read.append((words, vectors))
            return vectors + tf.gather(self.pushes, words)

        self.read_words = pushed
        with tf.GradientTape() as tape:
            loss = self.compute_loss(x, y, self(x, training=True))
        self.read_words = None
        gradients, uphill = tape.gradient(loss, (self.trainable_weights, [v for _, v in read]))
        self.optimizer.apply(gradients, self.trainable_weights)
        for (words, vectors), gradient in zip(read, uphill, strict=True):
            size = self.s.adversarial * tf.norm(vectors, axis=-1, keepdims=True)
            push = size * tf.math.l2_normalize(gradient, axis=-1)
            self.pushes.scatter_update(tf.IndexedSlices(push, words))
        return {"loss": loss}


class CBSA(_Peer):
    def make_layers(self) -> None:
        self.lstm = self.bilstm()
        size = 2 * self.s.units // self.s.heads
        self.attention = layers.MultiHeadAttention(self.s.heads, size, use_bias=False)

    def call(self, inputs: list[Tensor]) -> Tensor:
        (words,) = inputs
        h, places = self.read(self.lstm, words), ops.arange(ops.shape(words)[1])
        distance = ops.abs(places[:, None] - places)
        allowed = ((distance <= self.s.c) | ops.equal(distance % self.s.k, 0)) & (words > 0)[
            :, None
        ]
        return self.classifier(
            self.dropout(_mean(self.attention(h, h, attention_mask=allowed), words > 0))
        )


class LCRRot(_Peer):
    def make_layers(self) -> None:
        self.lstms = [self.bilstm() for _ in range(3)]
        self.bilinear = [layers.Dense(2 * self.s.units, use_bias=False) for _ in range(4)]
        self.biases = self.add_weight(shape=(4,), initializer="zeros")

    def call(self, inputs: list[Tensor]) -> Tensor:
        h = [self.read(lstm, words) for lstm, words in zip(self.lstms, inputs, strict=True)]

        def attend(number: int, part: int, query: Tensor) -> Tensor:
            scores = ops.einsum("btf,bf->bt", h[part], self.bilinear[number](query))
            weights = _softmax(ops.tanh(scores + self.biases[number]), inputs[part] > 0)
            return ops.einsum("bt,btf->bf", weights, h[part])

        target = _mean(h[1], inputs[1] > 0)
        left, right = attend(0, 0, target), attend(1, 2, target)
        v = ops.concatenate([left, attend(2, 1, left), attend(3, 1, right), right], axis=-1)
        return self.classifier(self.dropout(v))


@keras.saving.register_keras_serializable("bench")
class _SenticCell(layers.Layer):
    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.state_size = units, [units, units]

    def build(self, shape: tuple[int, ...]) -> None:
        self.gates = self.add_weight(shape=(shape[-1] + self.units, 4 * self.units))
        self.candidate = self.add_weight(shape=(shape[-1] - 100 + self.units, self.units))
        self.knowledge = self.add_weight(shape=(100, self.units))
        self.gate_bias = self.add_weight(shape=(4 * self.units,), initializer="zeros")
        self.bias = self.add_weight(shape=(self.units,), initializer="zeros")

    def call(self, inputs: Tensor, states: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        h, c = states
        gates = ops.concatenate([inputs, h], axis=-1) @ self.gates + self.gate_bias
        i, f, o, o_c = ops.split(ops.sigmoid(gates), 4, axis=-1)
        word_and_state = ops.concatenate([inputs[:, :-100], h], axis=-1)
        c = f * c + i * ops.tanh(word_and_state @ self.candidate + self.bias)
        h = o * ops.tanh(c) + o_c * ops.tanh(inputs[:, -100:] @ self.knowledge)
        return h, [h, c]

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units}


class Sentic(_Peer):
    def make_layers(self) -> None:
        size = self.s.attention_units
        self.lstm = layers.Bidirectional(
            layers.RNN(_SenticCell(self.s.units), return_sequences=True)
        )
        self.dense = [layers.Dense(n, use_bias=False) for n in (size, 1, size, size, self.shape[0])]
        self.bias = self.add_weight(shape=self.shape, initializer="zeros")

    def call(self, inputs: list[Tensor]) -> Tensor:
        words, target = inputs
        w1, w2, w_h, w_t, v_a = self.dense
        h = self.read(self.lstm, words)
        v_t = ops.einsum("bt,btf->bf", _softmax(w2(ops.tanh(w1(h)))[..., 0], target > 0), h)
        scores = ops.transpose(v_a(ops.tanh(w_h(h) + w_t(v_t)[:, None])), (0, 2, 1))
        return self.classifier(self.dropout(_softmax(scores, (words > 0)[:, None]) @ h)) + self.bias


class Contender:
    """`style` is "bucketed", or "fixed" for padding to the length limit."""

    def __init__(self, work: Work, style: str) -> None:
        self.work, settings = work, work.estimator
        self.length = settings.max_length if style == "fixed" else None
        kind = {"cbsa": CBSA, "lcr_rot": LCRRot, "sentic": Sentic}[work.model]
        self.model = kind(settings, work.table(), work.task.shape)
        example = work.peer_inputs(work.batches[0], self.length)
        self.model(example)
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        self.model.compile(keras.optimizers.Adam(settings.learning_rate), loss)
        self.parameters = sum(int(np.prod(w.shape)) for w in self.model.trainable_weights)
        self.spec = tuple(tf.TensorSpec((None, None), tf.int32) for _ in example)
        self.run = tf.function(self.model, input_signature=[self.spec])
        self.run(tuple(example))

    def train(self, batches: list[np.ndarray]) -> None:
        def feed() -> Iterator[tuple]:
            for texts in batches:
                yield tuple(self.work.peer_inputs(texts, self.length)), self.work.labels[texts]

        labels = tf.TensorSpec((None, *self.work.labels.shape[1:]), tf.int32)
        data = tf.data.Dataset.from_generator(feed, output_signature=(self.spec, labels))
        data = data.apply(tf.data.experimental.assert_cardinality(len(batches)))
        self.model.fit(data.prefetch(2), verbose=0, shuffle=False)
        self.predict(self.work.held_batches)

    def predict(self, batches: list[np.ndarray] | None = None) -> None:
        for texts in batches or self.work.prediction_batches:
            self.run(tuple(self.work.peer_inputs(texts, self.length))).numpy()

    def predict_raw_text(self) -> None:
        self.work.encode_raw_text()
        self.predict()
