# %% [markdown]
# # 3. The Sentic cell: state, RNN and Bidirectional
#
# A cell computes one step, and `keras.layers.RNN` runs it along the text. Sentic LSTM's cell reads
# a concept vector `mu` beside each word `x`, and has a fifth gate that lets the concept out:
#
#     I, f, o, o_c = sigmoid(W [x, h, mu] + b)
#     C = f * C + I * tanh(W_C [x, h] + b_C)              no mu here
#     h = o * tanh(C) + o_c * tanh(W_c mu)

# %%
from typing import Any

import keras
import matplotlib.pyplot as plt
import numpy as np
from keras import ops
from numpy.testing import assert_allclose
from scipy.special import expit as sigmoid

from absa_core.layers import LSTMCell, Recurrence, Tensor
from absa_core.testing import check_layer, passes
from sentic.cells import SenticCell

keras.utils.set_random_seed(0)
UNITS, WORD_SIZE, CONCEPT_SIZE = 4, 6, 2

# %% [markdown]
# ## In NumPy
#
# `W [x, h, mu]` is a sum of three products. The gates' columns stand side by side in one matrix,
# because one wide product is faster than five narrow ones.


# %%
def run(words: np.ndarray, concepts: np.ndarray, cell: SenticCell) -> np.ndarray:
    W_x, W_h, b, W_mu, W_c = cell.get_weights()
    h, C, states = np.zeros(UNITS), np.zeros(UNITS), []
    for x, mu in zip(words, concepts, strict=True):
        gates, candidate = np.split(x @ W_x + h @ W_h + b, [4 * UNITS])
        i, f, o, o_c = np.split(sigmoid(gates + mu @ W_mu), 4)
        C = f * C + i * np.tanh(candidate)
        h = o * np.tanh(C) + o_c * np.tanh(mu @ W_c)
        states.append(h)
    return np.array(states)


# %% [markdown]
# ## In Keras
#
# A cell is a layer with a `state_size`, whose `call(inputs, states)` returns the output and the new
# states. Here the states are `[h, C]`. `RNN` takes one tensor for a step, so words and concepts are
# concatenated, and the cell is told where to split them. Only word 3 has a concept.

# %%
words = np.random.default_rng(0).normal(size=(10, WORD_SIZE))
concepts = np.zeros((10, CONCEPT_SIZE))
concepts[3] = [2, -2]
text = np.hstack([words, concepts])[None].astype("float32")

rnn = keras.layers.RNN(SenticCell(UNITS, CONCEPT_SIZE), return_sequences=True)
assert_allclose(ops.convert_to_numpy(rnn(text))[0], run(words, concepts, rnn.cell), atol=1e-5)

# %% [markdown]
# `Bidirectional` adds a second RNN that reads from the end. The picture shows how far the concept
# moves each state. Its effect is largest at its own word, and fades in the direction of reading.

# %%
both = keras.layers.Bidirectional(rnn)
plain = np.hstack([words, 0 * concepts])[None].astype("float32")
change = np.abs(ops.convert_to_numpy(both(text) - both(plain)))[0]

figure, axes = plt.subplots(figsize=(6, 2.6), layout="constrained")
figure.colorbar(axes.imshow(change.T, cmap="Blues", aspect="auto"), label="change in h")
axes.axhline(UNITS - 0.5, color="black")
axes.set_yticks([1.5, 5.5], ["forward units", "backward units"])
axes.set(xlabel="word", xticks=range(10))
plt.show()

# %% [markdown]
# ## A real mistake
#
# `Bidirectional` does not use the cell that you give it. It makes two new ones from the cell's
# *config*. A setting that `get_config` leaves out falls back to its default, in silence:


# %%
class Forgetful(SenticCell):
    def __init__(self, units: int, concept_size: int = 1, **kwargs: Any) -> None:
        super().__init__(units, concept_size, **kwargs)

    def get_config(self) -> dict[str, Any]:
        return {"units": self.units}


def check_settings_survive(kind: type[SenticCell]) -> None:
    with keras.saving.custom_object_scope({kind.__name__: kind}):
        layer = keras.layers.Bidirectional(keras.layers.RNN(kind(UNITS, CONCEPT_SIZE)))
    found = layer.backward_layer.cell.concept_size
    assert found == CONCEPT_SIZE, f"concept_size was {CONCEPT_SIZE}, and is now {found}"


assert not passes(check_settings_survive, Forgetful)
assert passes(check_settings_survive, SenticCell)

# %% [markdown]
# ## Exercise
#
# Our cells keep their equations in `step`, which gets the summed gates and the old memory.
# `LSTMCell`'s gates are `i, f, candidate, o`. Write a *coupled* LSTM, which writes exactly as much
# as it forgets: `C = f * C + (1 - f) * tanh(candidate)`.


# %%
class CoupledCell(LSTMCell):
    @staticmethod
    def step(gates: Tensor, c: Tensor, *terms: Tensor) -> tuple[Tensor, Tensor]:
        return LSTMCell.step(gates, c)  # change this


def check_exercise(kind: type[LSTMCell]) -> None:
    gates, c = np.random.default_rng(1).normal(size=(1, 8)), np.array([[0.5, -1.0]])
    _, f, candidate, o = np.split(gates, 4, axis=1)
    C = sigmoid(f) * c + (1 - sigmoid(f)) * np.tanh(candidate)
    found = kind.step(ops.array(gates, "float32"), ops.array(c, "float32"))
    expected = [sigmoid(o) * np.tanh(C), C]
    assert_allclose(list(map(ops.convert_to_numpy, found)), expected, 1e-5, err_msg="wrong h or C")
    with keras.saving.custom_object_scope({kind.__name__: kind}):
        check_layer(Recurrence(kind(UNITS)))


passes(check_exercise, CoupledCell)

# %% [markdown]
# ### One solution


# %%
class Solution(LSTMCell):
    @staticmethod
    def step(gates: Tensor, c: Tensor, *terms: Tensor) -> tuple[Tensor, Tensor]:
        _, f, candidate, o = ops.split(gates, 4, axis=-1)
        c = ops.sigmoid(f) * c + (1 - ops.sigmoid(f)) * ops.tanh(candidate)
        return ops.sigmoid(o) * ops.tanh(c), c


assert passes(check_exercise, Solution)
