# %% [markdown]
# # 5. Why a stock BiLSTM is slow, and a model of your own
#
# At each step an LSTM computes
#
#     gates = x W + h U + b
#
# Only `h U` has to wait for the step before. A stock layer does all of it inside the time loop, for
# every row, padding included. This lesson moves work out of that loop.

# %%
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import keras
import matplotlib.pyplot as plt
import numpy as np
from keras import ops
from numpy.testing import assert_allclose

from absa_core.layers import AttentionPooling, LSTMCell, Recurrence, Tensor, masked_mean
from absa_core.network import Inputs, Network
from absa_core.testing import passes
from experiments.baselines.neural import Baseline
from experiments.papers import BASELINES, EXPERIMENTS, LCR_ROT, Experiment
from absa_lab.commands import reproduce
from experiments.runner.planning import Plan
from lcr_rot import LCRRot

keras.utils.set_random_seed(0)

# %% [markdown]
# ## In NumPy
#
# Words repeat, so `x W` can be computed once for each *distinct* word, and then looked up.

# %%
random = np.random.default_rng(0)
lengths = np.sort(random.integers(10, 60, size=64))[::-1]
mask = np.arange(lengths.max()) < lengths[:, None]
distinct, rows = np.unique(random.zipf(1.2, mask.shape) % 5000 * mask, return_inverse=True)
rows = rows.reshape(mask.shape).astype("int32")
table = random.normal(size=(len(distinct), 300)).astype("float32")

W = random.normal(size=(300, 512))
assert_allclose(table[rows] @ W, (table @ W)[rows], atol=1e-9)
print(f"{mask.size:,} places, {mask.sum():,} words, {len(distinct):,} distinct words")

# %% [markdown]
# And with the longest text first, the batch can shrink as texts end. A stock layer computes the
# whole rectangle below. `Recurrence` computes the blue part.

# %%
figure, axes = plt.subplots(figsize=(5, 3), layout="constrained")
axes.imshow(mask, cmap="Blues", vmin=-0.2, vmax=1.3, aspect="auto")
axes.set(xlabel="time step", ylabel="text, longest first")
plt.show()

# %% [markdown]
# ## In Keras
#
# That is why our cells come in two halves: `project` runs before the loop, and `step` inside it.
# The loop itself is in `absa_core/fast_path.py`. With the same weights, the numbers are the same.


# %%
def model_of(read: Callable[[Tensor, Tensor], Tensor]) -> keras.Model:
    inputs = [keras.Input((None,), dtype="int32"), keras.Input((None,), dtype="bool")]
    model = keras.Model(inputs, read(*inputs))
    model.compile("sgd", "mse", jit_compile=False)
    return model


class WithTable(keras.layers.Wrapper):
    """Feeds a `Recurrence` the table of distinct words, with rows that index it."""

    def build(self) -> None:
        self.layer.build(table.shape)

    def call(self, rows: Tensor, is_word: Tensor) -> Tensor:
        return self.layer(ops.array(table), rows=rows, mask=is_word)


embedding = keras.layers.Embedding(*table.shape, weights=[table], trainable=False)
bilstm = keras.layers.Bidirectional(keras.layers.LSTM(128, return_sequences=True))
stock = model_of(lambda rows, mask: bilstm(embedding(rows), mask=mask))
ours = model_of(WithTable(Recurrence(LSTMCell(128))))
ours.set_weights(bilstm.get_weights())
expected = stock.predict_on_batch([rows, mask])


def check_against_stock(states: np.ndarray) -> None:
    assert_allclose(states[mask], expected[mask], atol=1e-4, err_msg="differs from stock Keras")


assert passes(check_against_stock, ours.predict_on_batch([rows, mask]))

# %% [markdown]
# ## A real mistake
#
# It is tempting to drop the mask for speed, and zero the padding afterwards. The forward direction
# survives that. The backward one reads the padding *first*, and carries it into every word.

# %%
unmasked = stock.predict_on_batch([rows, np.ones_like(mask)]) * mask[..., None]
assert not passes(check_against_stock, unmasked)

# %% [markdown]
# Now time a training step. `make bench` does this properly, on whole models.

# %%
for name, model in {"stock": stock, "ours": ours}.items():
    times = []
    for _ in range(6):
        start = time.perf_counter()
        model.train_on_batch([rows, mask], 0 * expected)
        times.append(time.perf_counter() - start)
    print(f"{name}: {1000 * min(times):.0f} ms")

# %% [markdown]
# ## A model of your own, in the runner
#
# A `Network` makes its layers and says how they connect. Ours pools each part of the sentence with
# the layer of lesson 1. An estimator that inherits from `LCRRot` gets its reading, batching and
# training, and only names the network.


# %%
class PooledParts(Network):
    def make_layers(self) -> None:
        self.lstm = Recurrence(LSTMCell(self.settings.units), name="lstm")
        self.pooling = AttentionPooling(16, name="pooling")
        self.classifier = keras.layers.Dense(self.score_shape[0], name="classifier")

    def pool(self, h: Tensor, mask: Tensor) -> Tensor:
        return self.pooling(h, mask=mask)[0]

    def forward(self, inputs: Inputs, training: bool) -> tuple[Tensor, dict[str, Tensor]]:
        parts = [
            self.pool(self.read(self.lstm, inputs, training, part), inputs[f"{part}mask"])
            for part in ("left_", "target_", "right_")
        ]
        return self.classifier(self.dropout(ops.concatenate(parts, -1), training=training)), {}


class Mine(Baseline, LCRRot):
    network = PooledParts


# %% [markdown]
# An experiment is a corpus, a protocol, metrics and variants. To need no download, this one uses
# the built-in sample (400 model-labelled sentences) and vectors trained on it, so expect low
# scores. With `"LAPTOPS"` and the default vectors, it is the real experiment.

# %%
small = LCR_ROT.but(units=32, vectors="word2vec", epochs=10, learning_rate=0.01)
variants = {"mine": small.but("__main__:Mine"), **BASELINES}
EXPERIMENTS["lcr-rot/stand-in"] = Experiment("SAMPLE_TARGETS", "classes", ("accuracy",), variants)

with tempfile.TemporaryDirectory() as out:
    reproduce.run(Plan(only=["lcr-rot/stand-in"], variants=list(variants)), Path(out), jobs=1)

# %% [markdown]
# ## Exercise
#
# Is the attention worth having? Make the ablation: `pool` should give the mean of the words. Then
# add it to `variants`, as `Mine` was, and run the cell above again.


# %%
class MeanParts(PooledParts):
    def pool(self, h: Tensor, mask: Tensor) -> Tensor:
        return ops.mean(h, axis=1)  # change this


def check_exercise(network: type[PooledParts]) -> None:
    h, mask = ops.array([[[1.0], [3.0], [0.0]]] * 2), ops.array([[True, True, False], [False] * 3])
    found = ops.convert_to_numpy(network(LCRRot(), (3,)).pool(h, mask))
    assert_allclose(found, [[2], [0]], err_msg="not the mean of the words, or 0 for none")


passes(check_exercise, MeanParts)

# %% [markdown]
# ### One solution


# %%
class Solution(PooledParts):
    def pool(self, h: Tensor, mask: Tensor) -> Tensor:
        return masked_mean(h, mask)


assert passes(check_exercise, Solution)
