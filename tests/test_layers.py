"""Each layer against NumPy, and the fast path against stock Keras."""

from functools import partial

import keras
import numpy as np
import pytest
import references
import tensorflow as tf
from numpy.testing import assert_allclose
from references import weights_of

from absa_core.layers import AttentionPooling, LSTMCell, Recurrence
from absa_core.training.fused_adam import FusedAdam
from cbsa.dense_mask import MaskedSelfAttention
from cbsa.layers import PooledSparseSelfAttention, SparseSelfAttention
from cbsa.settings import PATTERNS
from lcr_rot.layers import RotatoryAttention
from sentic.cells import RecallCell, SenticCell, SenticRecallCell
from sentic.layers import AspectAttention, AspectClassifier


def batch(lengths, features=8, seed=0):
    time = max(*lengths, 1)
    x = np.random.default_rng(seed).normal(size=(len(lengths), time, features)).astype("float32")
    return x, np.arange(time) < np.array(lengths)[:, None]


def randomised(layer, *inputs, **named):
    """Biases start at zero, which would hide a wrong one."""
    layer(*inputs, **named)
    random = np.random.default_rng(1)
    layer.set_weights([random.normal(scale=0.4, size=w.shape) for w in layer.weights])
    return layer


def output_and_gradients(function, x, weights):
    x = tf.convert_to_tensor(x)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
        loss = tf.reduce_sum(tf.sin(y + 1))
    return [y, *map(tf.convert_to_tensor, tape.gradient(loss, [x, *weights]))]


CELLS = {
    "lstm": (lambda: LSTMCell(3), references.lstm),
    "sentic": (lambda: SenticCell(3, 2), references.sentic),
    "recall": (lambda: RecallCell(3, 2), references.recall),
    "sentic-recall": (
        lambda: SenticRecallCell(3, 2),
        lambda w, x: references.sentic(w, x, recall=True),
    ),
}


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("name", CELLS)
def test_recurrence_follows_the_equations_and_skips_masked_steps(name, packed):
    make, reference = CELLS[name]
    x, mask = batch([4, 7, 0, 1, 7])
    mask[1, 2] = mask[4, 0] = False
    layer = randomised(Recurrence(make()), x, mask=mask)
    output = layer(x, mask=mask, training=packed).numpy()
    forward, backward = (weights_of(rnn.cell) for rnn in layer.rnns)
    assert not output[~mask].any()
    for row in (0, 1, 3, 4):
        words = x[row, mask[row]]
        expected = [list(reference(forward, words)), list(reference(backward, words[::-1]))[::-1]]
        assert_allclose(output[row, mask[row]], np.hstack(expected), atol=1e-5)


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize("name", ["lstm", "sentic"])
def test_recurrence_equals_stock_keras_in_outputs_and_gradients(name, traced):
    table = np.random.default_rng(0).normal(size=(6, 8)).astype("float32")
    rows = np.random.default_rng(1).integers(6, size=(4, 7)).astype("int32")
    _, mask = batch([3, 7, 0, 5])
    ours = randomised(Recurrence(CELLS[name][0]()), table, rows=rows, mask=mask)
    lstm = keras.layers.LSTM(3, return_sequences=True)
    rnn = keras.layers.RNN(SenticCell(3, 2), return_sequences=True)
    stock = keras.layers.Bidirectional(lstm if name == "lstm" else rnn)
    stock(table[rows], mask=tf.constant(mask))
    stock.set_weights(ours.get_weights())

    def fast():
        return output_and_gradients(lambda t: ours(t, rows=rows, mask=mask), table, ours.weights)

    expected = output_and_gradients(
        lambda t: stock(tf.gather(t, rows), mask=tf.constant(mask)), table, stock.weights
    )
    actual = tf.function(fast, autograph=False)() if traced else fast()
    for one, other in zip(actual, expected, strict=True):
        assert_allclose(one, other, atol=1e-4)


@keras.saving.register_keras_serializable("tests")
class Halved(LSTMCell):
    def call(self, inputs, states):
        h, (_, c) = super().call(inputs, states)
        return h / 2, [h / 2, c]


@keras.saving.register_keras_serializable("tests")
class Scaled(LSTMCell):
    """Its step uses a weight."""

    def build(self, input_shape):
        super().build(input_shape)
        self.scale = self.add_weight(shape=(self.units,))

    def step(self, gates, c):
        h, c = super().step(gates, c)
        return h * self.scale, c


@pytest.mark.parametrize("xla", [False, True])
@pytest.mark.parametrize("cell", [LSTMCell, Halved, Scaled, keras.layers.GRUCell])
def test_any_cell_gives_the_numbers_of_keras_rnn(cell, xla):
    x, mask = batch([3, 7, 5])
    ours = randomised(Recurrence(cell(3)), x, mask=mask)
    stock = keras.layers.Bidirectional(keras.layers.RNN(cell(3), return_sequences=True))
    stock.build(x.shape)
    stock.set_weights(ours.get_weights())

    def results(layer):
        call = partial(layer, mask=tf.constant(mask), training=True)
        return output_and_gradients(call, x, layer.trainable_weights)

    actual = tf.function(lambda: results(ours), jit_compile=xla)()
    for one, other in zip(actual, results(stock), strict=True):
        assert_allclose(one, other, atol=1e-4)


def test_a_batch_of_empty_rows_gives_zeros_and_zero_gradients():
    x, mask = batch([0, 0])
    layer = randomised(Recurrence(LSTMCell(3)), x, mask=mask)
    packed = partial(layer, mask=mask, training=True)
    run = tf.function(lambda: output_and_gradients(packed, x, layer.weights))
    assert not any(np.any(result) for result in run())


def test_recurrence_takes_the_mask_of_an_embedding():
    model = keras.Sequential(
        [keras.layers.Embedding(5, 4, mask_zero=True), Recurrence(LSTMCell(3))]
    )
    assert_allclose(model(np.array([[1, 2, 0, 0]]))[:, :2], model(np.array([[1, 2]])), atol=1e-6)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_sparse_attention_equals_a_dense_mask(pattern):
    random = np.random.default_rng(0)
    cases = [(1, 4, 16), (16, 4, 16), (17, 0, 1), (100, 4, 16), (40, 20, 3), (9, 2, 50)]
    cases += [random.integers([1, 0, 1], [90, 9, 24]).tolist() for _ in range(12)]
    for n, c, k in cases:
        lengths = [n, int(random.integers(1, n + 1)), 0]
        x, mask = batch(lengths)
        layer = randomised(SparseSelfAttention(2, c, k, pattern), x, mask=mask)
        pooling = randomised(PooledSparseSelfAttention(2, c, k, pattern), x, mask=mask)
        output = layer(x, mask=mask).numpy()
        pooled, received = pooling(x, mask=mask, return_attention_scores=True)
        dense = randomised(MaskedSelfAttention(2, c, k, pattern), x, mask=mask)
        assert_allclose(dense(x, mask=mask), output, atol=1e-4)
        assert not output[~mask].any() and not np.any(pooled[2])
        for row, length in enumerate(lengths[:2]):
            expected, weights = references.self_attention(
                weights_of(layer), x[row, :length], 2, c, k, pattern
            )
            assert_allclose(output[row, :length], expected, atol=1e-4, err_msg=str((n, c, k)))
            assert_allclose(pooled[row], expected.mean(axis=0), atol=1e-4)
            assert_allclose(received[row, :, :length], weights.mean(axis=1), atol=1e-5)


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize(("n", "c", "k"), [(37, 3, 5), (32, 8, 16), (45, 11, 7), (7, 0, 2)])
def test_sparse_attention_equals_stock_keras_in_outputs_and_gradients(pooled, n, c, k):
    x, mask = batch([n, n // 2])
    kind = PooledSparseSelfAttention if pooled else SparseSelfAttention
    ours = randomised(kind(2, c, k), x, mask=mask)
    stock = keras.layers.MultiHeadAttention(2, 4, use_bias=False)
    stock(x, x)
    stock.set_weights(
        [a.reshape(b.shape) for a, b in zip(ours.get_weights(), stock.weights, strict=True)]
    )
    distance = abs(np.arange(n)[:, None] - np.arange(n))
    allowed = ((distance <= c) | (distance % k == 0)) & mask[:, None]

    def dense(x):
        y = stock(x, x, attention_mask=allowed) * mask[..., None]
        return tf.reduce_sum(y, axis=1) / mask.sum(axis=1, keepdims=True) if pooled else y

    actual = output_and_gradients(lambda x: ours(x, mask=mask), x, ours.weights)
    for one, other in zip(actual, output_and_gradients(dense, x, stock.weights), strict=True):
        assert_allclose(one, np.reshape(other, one.shape), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("pattern", "quadratic"), [("sparse", False), ("dense", True)])
def test_only_dense_attention_forms_an_n_by_n_tensor(pattern, quadratic):
    n, layer = 1024, SparseSelfAttention(2, pattern=pattern)
    layer.build((1, n, 8))

    @tf.function(autograph=False)
    def largest_tensor(x):
        graph = output_and_gradients(layer, x, layer.weights)[0].graph
        tensors = [t for op in graph.get_operations() for t in op.outputs]
        return tf.reduce_max([tf.size(t) for t in tensors if t.dtype != tf.resource])

    assert (largest_tensor(tf.ones((1, n, 8))) >= n * n) == quadratic


@pytest.mark.parametrize(
    ("rotation", "hops"),
    [("full", 1), ("full", 3), ("reversed", 1), ("contexts-only", 1), ("none", 1)],
)
def test_rotatory_attention_follows_the_equations(rotation, hops):
    lengths = [[3, 0, 5, 0], [2, 1, 3, 2], [4, 6, 0, 0]]  # the target is inside, first, last, all
    states, masks = map(list, zip(*(batch(n, seed=i) for i, n in enumerate(lengths)), strict=True))
    layer = randomised(RotatoryAttention(hops, rotation), states, mask=masks)
    v = layer(states, mask=masks)
    for row in range(4):
        parts = [h[row, mask[row]] for h, mask in zip(states, masks, strict=True)]
        assert_allclose(v[row], references.rotatory(layer, *parts), atol=1e-5)
    assert not np.any(v[3, :8]) and not np.any(v[3, -8:])


def test_target_attention_covers_mentions_that_are_apart():
    x, _ = batch([6])
    mentions = np.array([[False, True, False, False, True, True]])
    layer = randomised(AttentionPooling(5), x, mask=mentions)
    pooled, weights = layer(x, mask=mentions, return_attention_scores=True)
    assert_allclose(
        pooled[0], references.target_attention(weights_of(layer), x[mentions]), atol=1e-5
    )
    assert ((weights.numpy() > 0) == mentions).all()


def test_aspect_attention_and_classifier_follow_the_equations():
    h, mask = batch([6, 3])
    v_t = h[:, 0] + 1
    attention = randomised(AspectAttention(4, 5), h, v_t, mask=mask)
    summaries = attention(h, v_t, mask=mask)
    classifier = randomised(AspectClassifier(3), summaries)
    w = weights_of(classifier)
    for row in range(2):
        expected = references.aspect_attention(weights_of(attention), h[row, mask[row]], v_t[row])
        assert_allclose(summaries[row], expected, atol=1e-5)
        assert_allclose(classifier(summaries)[row], expected @ w["W_p"] + w["b_a"], atol=1e-5)


def test_fused_adam_equals_keras_adam():
    results = []
    for optimizer in (FusedAdam(0.1), keras.optimizers.Adam(0.1)):
        weight = keras.Variable(np.arange(4, dtype="float32"))
        for _ in range(5):
            optimizer.apply([tf.sin(weight.value) + 0.1], [weight])
        results.append(weight.numpy())
    assert_allclose(*results, atol=1e-5)
