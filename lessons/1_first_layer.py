# %% [markdown]
# # 1. A first layer: masked attention pooling
#
# An LSTM gives one state for each word, and a classifier wants one vector for the text. Attention
# pooling scores each state, turns the scores into weights, and takes the weighted sum:
#
#     e_i = tanh(h_i W1) W2        alpha = softmax(e)        v = sum_i alpha_i h_i
#
# You will write a Keras layer with `build`, `call`, a mask and a config, and save it.

# %%
import tempfile
from pathlib import Path
from typing import Any

import keras
import matplotlib.pyplot as plt
import numpy as np
from keras import ops
from numpy.testing import assert_allclose

from absa_core.layers import AttentionPooling, Shape, Tensor, masked_softmax, weighted_sum
from absa_core.testing import as_model, check_layer, example_batch, passes

keras.utils.set_random_seed(0)

# %% [markdown]
# ## In NumPy
#
# Start with one text and no padding. It is three lines, and we can check everything else by it.


# %%
def pool(h: np.ndarray, W1: np.ndarray, W2: np.ndarray) -> np.ndarray:
    e = (np.tanh(h @ W1) @ W2)[:, 0]
    alpha = np.exp(e) / np.exp(e).sum()
    return alpha @ h


# %% [markdown]
# ## In Keras, with a real mistake
#
# A layer's constructor stores settings. `build` makes the weights, once the
# size of the input is known. `call` computes, with `keras.ops`, so it runs on any back end.
# `compute_mask` gives the next layer's mask, and `get_config` mirrors the constructor, so that a
# saved model can rebuild the layer.


# %%
class FirstTry(keras.layers.Layer):
    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units

    def build(self, h_shape: Shape) -> None:
        self.W1 = self.add_weight(shape=(h_shape[-1], self.units), name="W1")
        self.W2 = self.add_weight(shape=(self.units, 1), name="W2")

    def scores(self, h: Tensor) -> Tensor:
        return ops.matmul(ops.tanh(ops.matmul(h, self.W1)), self.W2)[..., 0]

    def call(self, h: Tensor, mask: Tensor) -> Tensor:
        alpha = ops.softmax(self.scores(h)) * ops.cast(mask, h.dtype)
        return weighted_sum(alpha, h)

    def compute_mask(self, h: Tensor, mask: Tensor) -> None:
        return None  # time is pooled away

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units}


# %% [markdown]
# Texts in a batch are padded to one length, and the mask is False at the padding. This layer
# zeroes the padding's weights, and it would train without complaint. But the padding has already
# taken its share of the softmax, so a text's result depends on the longest text beside it.
# `check_layer` scores each row alone and again in a padded batch, and catches it:

# %%
assert not passes(check_layer, FirstTry(4))

# %% [markdown]
# The mask must go in *before* the softmax. `masked_softmax` adds a large negative number at the
# padding. It is finite, because a row that is all padding would turn `-inf` into NaN. It
# multiplies by the mask afterwards too, which changes only such a row: its weights become 0.


# %%
class SecondTry(FirstTry):
    def call(self, h: Tensor, mask: Tensor) -> Tensor:
        return weighted_sum(masked_softmax(self.scores(h), mask), h)


assert passes(check_layer, SecondTry(4))

# %% [markdown]
# ## The real layer
#
# `AttentionPooling` is that layer, and it returns its weights too. Sentic LSTM uses it on the
# words of a target. It agrees with NumPy, and padding (right of the red mark) gets nothing.

# %%
h, mask = example_batch()  # four texts, of 9, 5, 1 and 0 words
layer = AttentionPooling(4)
v, alpha = map(ops.convert_to_numpy, layer(h, mask=mask))
assert_allclose(v[1], pool(h[1, :5], *layer.get_weights()), atol=1e-5)

figure, axes = plt.subplots(figsize=(6, 2.4), layout="constrained")
figure.colorbar(axes.imshow(alpha, cmap="Blues", vmax=0.5), label="alpha", extend="max")
axes.plot(mask.sum(axis=1) - 0.45, range(4), "r|", markersize=24)
axes.set(xlabel="word", ylabel="text", yticks=range(4))
plt.show()

# %% [markdown]
# ## Saving
#
# A `.keras` file holds each layer's config and weights, but no code. To find the class again,
# Keras needs `@keras.saving.register_keras_serializable` on it, as the real layers have.

# %%
with tempfile.TemporaryDirectory() as folder:
    as_model(layer).save(Path(folder, "pooling.keras"))
    loaded = keras.saving.load_model(Path(folder, "pooling.keras"))
assert_allclose(ops.convert_to_numpy(loaded([h, mask])[0]), v, atol=1e-6)

# %% [markdown]
# ## Exercise
#
# Make `MaxPooling` return each feature's maximum over the *words*, and zeros for an empty text.


# %%
class MaxPooling(keras.layers.Layer):
    def compute_mask(self, h: Tensor, mask: Tensor) -> None:
        return None

    def call(self, h: Tensor, mask: Tensor) -> Tensor:
        return ops.max(h, axis=1)  # change this


def check_exercise(layer: keras.Layer) -> None:
    check_layer(layer)
    expected = [h[0].max(axis=0), h[1, :5].max(axis=0), h[2, 0], np.zeros(8)]
    assert_allclose(ops.convert_to_numpy(layer(h, mask=mask)), expected, err_msg="wrong maximum")


passes(check_exercise, MaxPooling())

# %% [markdown]
# ### One solution


# %%
class Solution(MaxPooling):
    def call(self, h: Tensor, mask: Tensor) -> Tensor:
        highest = ops.max(ops.where(mask[..., None], h, -1e4), axis=1)  # -1e9 overflows float16
        return highest * ops.cast(ops.any(mask, axis=1, keepdims=True), h.dtype)


assert passes(check_exercise, Solution())
