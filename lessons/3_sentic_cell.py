# %% [markdown]
# # 3. The Sentic cell: state, RNN and Bidirectional
#
# A recurrent layer reads a text one word at a time. A *cell* computes one such step, and
# `keras.layers.RNN` runs the cell along the text. An LSTM cell carries two vectors from each word
# to the next: its output `h` and its memory `C`. Its *gates* are vectors of numbers between 0 and
# 1, which say how much to write into the memory (`I`), to keep (`f`) and to put out (`o`).
#
# Sentic LSTM's cell reads a *concept vector* `mu` beside each word vector `x`. It holds what a
# knowledge base says about the word, and is zero if the knowledge base says nothing. The gates see
# `mu`, and one more gate, `o_c`, lets it into the output. It is never written into the memory.
#
#     I, f, o, o_c = sigmoid(W [x, h, mu] + b)
#     C = f * C + I * tanh(W_C [x, h] + b_C)
#     h = o * tanh(C) + o_c * tanh(W_c mu)

# %%
from typing import Any

import keras
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from keras import ops
from numpy.testing import assert_allclose
from scipy.special import expit as sigmoid

from absa_core.layers import Tensor
from absa_core.storage.files import package_file, shipped
from absa_core.testing import check_layer, fails_on_purpose, mark_exercise, passes
from absa_lab.layers import AttentionPooling, LSTMCell, Recurrence, SenticCell
from sentic.senticnet import read_concepts

keras.utils.set_random_seed(0)
UNITS, WORD_SIZE, CONCEPT_SIZE = 4, 6, 2

# %% [markdown]
# ## In NumPy
#
# `W [x, h, mu]` is the sum of three products, one for each vector. The *candidate* is what may be
# written into the memory, `W_C [x, h] + b_C`. The columns for the four gates and the candidate
# stand side by side in one matrix, because one wide product is faster than five narrow ones.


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
# A cell is a layer that has a `state_size`, and whose `call(inputs, states)` returns the output and
# the new states. Here the states are `[h, C]`. `RNN` gives the cell one tensor at each step, so we
# concatenate the words and the concepts, and tell the cell how many of the features are `mu`.
#
# In this made-up text of ten words, only word 3 has a concept.

# %%
words = np.random.default_rng(0).normal(size=(10, WORD_SIZE))
concepts = np.zeros((10, CONCEPT_SIZE))
concepts[3] = [2, -2]
text = np.hstack([words, concepts])[None].astype("float32")

rnn = keras.layers.RNN(SenticCell(UNITS, CONCEPT_SIZE), return_sequences=True)
assert_allclose(ops.convert_to_numpy(rnn(text))[0], run(words, concepts, rnn.cell), atol=1e-5)

# %% [markdown]
# `Bidirectional` adds a second RNN, which reads the text from its end. The picture shows how much
# each state changes when the concept is taken away. The change is largest at the concept's own
# word, and fades in the direction of reading.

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
# ## A deliberate mistake
#
# `Bidirectional` does not use the cell that you give it. It makes two new cells from what
# `get_config` returns. If that leaves out a setting, the setting falls back to its default, and
# there is no warning. (`custom_object_scope` lets Keras find a class that is not registered.)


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


fails_on_purpose(check_settings_survive, Forgetful)
assert passes(check_settings_survive, SenticCell)

# %% [markdown]
# ## Exercise
#
# The package's cells keep their gate equations in a method called `step`. It gets the old memory
# `c`, and `gates`, which is the sum of the matrix products before any sigmoid. It returns the new
# `h` and the new memory. For `LSTMCell`, `gates` has four equal parts: `i, f, candidate, o`.
#
# Write a *coupled* LSTM, which writes exactly as much as it forgets, and so does not use `i`:
#
#     C = f * C + (1 - f) * tanh(candidate)        h = o * tanh(C)
#
# When you have tried it, compare your answer with [this solution](solutions/3_sentic_cell.py).


# %% tags=["exercise"]
class CoupledCell(LSTMCell):
    @staticmethod
    def step(gates: Tensor, c: Tensor, *terms: Tensor) -> tuple[Tensor, Tensor]:
        return LSTMCell.step(gates, c)  # change this


# %% tags=["check"]
def check_exercise(kind: type[LSTMCell]) -> None:
    gates, c = np.random.default_rng(1).normal(size=(1, 8)), np.array([[0.5, -1.0]])
    _, f, candidate, o = np.split(gates, 4, axis=1)
    C = sigmoid(f) * c + (1 - sigmoid(f)) * np.tanh(candidate)
    found = kind.step(ops.array(gates, "float32"), ops.array(c, "float32"))
    expected = [sigmoid(o) * np.tanh(C), C]
    assert_allclose(list(map(ops.convert_to_numpy, found)), expected, 1e-5, err_msg="wrong h or C")
    with keras.saving.custom_object_scope({kind.__name__: kind}):
        check_layer(Recurrence(kind(UNITS)))


mark_exercise(check_exercise, CoupledCell)

# %% [markdown]
# ## Training on text
#
# We return to the sentences of lesson 1, which a language model wrote and labelled. The knowledge
# base is SenticNet, which is installed with the package. It gives a concept five numbers: four for
# the emotions that go with it, and one for how positive it is. We use those five as `mu`. The full
# model, in `sentic/model.py`, has longer concept vectors, and finds concepts of several words too.
#
# This time the vocabulary covers the held-out sentences as well. A word that occurs only there
# keeps its random word vector, but SenticNet can still say something about it.

# %%
sample = pd.read_csv(shipped("samples/targets.csv")).drop_duplicates("text", keep=False)
sample = sample.sample(frac=1, random_state=0)
labels, classes = pd.factorize(sample["label"], sort=True)
cut = len(sample) * 4 // 5

vectorise = keras.layers.TextVectorization()
vectorise.adapt(sample["text"].tolist())
numbers = ops.convert_to_numpy(vectorise(sample["text"].tolist()))
vocabulary = vectorise.get_vocabulary()

senticnet = {c.name: c.affect for c in read_concepts(package_file("senticnet", "senticnet6.py"))}
table = np.array([senticnet.get(word, [0] * 5) for word in vocabulary], "float32")
print(f"{table.any(axis=1).sum()} of {len(vocabulary)} words have a concept")
print("rude:", senticnet["rude"])

# %% [markdown]
# The model looks each word up in two tables. The word vectors are learnt, and the concept vectors
# stay fixed. `Recurrence(cell)` is the package's short form of
# `Bidirectional(RNN(cell, return_sequences=True))`, and lesson 5 shows why it trains faster. The
# mask from `mask_zero=True` reaches both it and the pooling layer.
#
# We train twice, the second time with every concept set to zero.


# %%
def train(table: np.ndarray) -> dict[str, list[float]]:
    keras.utils.set_random_seed(0)
    text = keras.Input((None,), dtype="int64")
    x = keras.layers.Embedding(len(vocabulary), 16, mask_zero=True)(text)
    mu = keras.layers.Embedding(*table.shape, mask_zero=True, weights=[table], trainable=False)
    h = Recurrence(SenticCell(16, concept_size=5))(keras.layers.concatenate([x, mu(text)]))
    v = AttentionPooling(16)(h)
    model = keras.Model(text, keras.layers.Dense(len(classes), activation="softmax")(v))
    model.compile(
        keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy", metrics=["accuracy"]
    )
    held_out = (numbers[cut:], labels[cut:])
    fitted = model.fit(numbers[:cut], labels[:cut], validation_data=held_out, epochs=10, verbose=0)
    return fitted.history


for name, concept_table in {"With concepts": table, "Without": 0 * table}.items():
    log = train(concept_table)
    print(f"{name}: {log['accuracy'][-1]:.0%} in training, {log['val_accuracy'][-1]:.0%} held out")

# %% [markdown]
# Do not read much into the gap. It comes from one run on a few dozen sentences, and these word
# vectors start from nothing, so the concepts are the model's only outside knowledge. Lesson 5 shows
# how to tell a real difference from chance.
