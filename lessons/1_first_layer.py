# %% [markdown]
# # 1. A first layer: masked attention pooling
#
# An LSTM gives one vector for each word, which is called that word's *state*. A classifier wants
# one vector for the whole text. *Pooling* is the step from many vectors to one. Attention pooling
# gives each state `h_i` a score, turns the scores into weights that sum to 1, and takes the
# weighted sum of the states:
#
#     e_i = tanh(h_i W1) W2        alpha = softmax(e)        v = sum_i alpha_i h_i
#
# In this lesson you write that as a Keras layer. You then train it on raw strings, save the model
# in a `.keras` file, and load the file in a new process.

# %%
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import keras
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from keras import ops
from numpy.testing import assert_allclose

from absa_core.layers import Shape, Tensor  # these two are only type hints
from absa_core.storage.files import shipped
from absa_core.testing import check_layer, example_batch, fails_on_purpose, mark_exercise, passes
from absa_lab.layers import AttentionPooling, masked_softmax, weighted_sum

keras.utils.set_random_seed(0)

# %% [markdown]
# ## In NumPy
#
# Start with a single text, where `h` has one row for each word. The equations take three lines,
# and we will check the Keras layer against them.


# %%
def pool(h: np.ndarray, W1: np.ndarray, W2: np.ndarray) -> np.ndarray:
    e = (np.tanh(h @ W1) @ W2)[:, 0]
    alpha = np.exp(e) / np.exp(e).sum()
    return alpha @ h


# %% [markdown]
# ## In Keras, with a deliberate mistake
#
# A Keras layer works on a *batch* of texts at once. The shorter texts are filled up with *padding*,
# so that all have the same length. A *mask* is an array that is True at the words and False at the
# padding. The layer below has five standard methods:
#
# - `__init__` stores the settings.
# - `build` makes the weights, once the size of the input is known.
# - `call` computes the output. It uses `keras.ops`, so it runs on each of Keras's *back ends*,
#   which are TensorFlow, JAX and PyTorch.
# - `compute_mask` gives the mask for the next layer.
# - `get_config` returns the settings, so that Keras can make the layer again when it loads a model.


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
        return None  # the output is one vector for each text, so it has no padding

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units}


# %% [markdown]
# This layer sets the padding's weights to zero, and it would train without complaint. But the
# padding has already taken its share of the softmax, so a text's result depends on the longest text
# in its batch. `check_layer` runs each text alone and again in a padded batch, and sees that the
# two results differ.

# %%
fails_on_purpose(check_layer, FirstTry(4))

# %% [markdown]
# The mask must be applied *before* the softmax. `masked_softmax` adds a large negative number to
# the padding's scores. That number is finite, because `-inf` would give NaN for a text that is all
# padding. The function also multiplies by the mask afterwards, so such a text gets weights of 0.


# %%
class SecondTry(FirstTry):
    def call(self, h: Tensor, mask: Tensor) -> Tensor:
        return weighted_sum(masked_softmax(self.scores(h), mask), h)


assert passes(check_layer, SecondTry(4))

# %% [markdown]
# ## The package's layer
#
# `AttentionPooling` is the same layer, and Sentic LSTM uses it. It returns one tensor, the pooled
# vectors. If you call it with `return_attention_scores=True`, it returns the weights as well.
#
# It agrees with our NumPy function. In the picture, the padding lies to the right of each red mark,
# and gets no weight.

# %%
h, mask = example_batch()  # random states for four texts, of 9, 5, 1 and 0 words
layer = AttentionPooling(4)
v, alpha = map(ops.convert_to_numpy, layer(h, mask=mask, return_attention_scores=True))
assert_allclose(v[1], pool(h[1, :5], *layer.get_weights()), atol=1e-5)

figure, axes = plt.subplots(figsize=(6, 2.4), layout="constrained")
figure.colorbar(axes.imshow(alpha, cmap="Blues", vmax=0.5), label="alpha", extend="max")
axes.plot(mask.sum(axis=1) - 0.45, range(4), "r|", markersize=24)
axes.set(xlabel="word", ylabel="text", yticks=range(4))
plt.show()

# %% [markdown]
# ## Exercise
#
# Make `MaxPooling` return each feature's maximum over the words, ignoring the padding. An empty
# text should give zeros. Run both cells after each change. When you have tried it, compare your
# answer with [this solution](solutions/1_first_layer.py).


# %% tags=["exercise"]
class MaxPooling(keras.layers.Layer):
    def compute_mask(self, h: Tensor, mask: Tensor) -> None:
        return None

    def call(self, h: Tensor, mask: Tensor) -> Tensor:
        return ops.max(h, axis=1)  # change this


# %% tags=["check"]
def check_exercise(layer: keras.Layer) -> None:
    check_layer(layer)
    h, mask = example_batch()
    expected = [h[0].max(axis=0), h[1, :5].max(axis=0), h[2, 0], np.zeros(8)]
    assert_allclose(ops.convert_to_numpy(layer(h, mask=mask)), expected, err_msg="wrong maximum")


mark_exercise(check_exercise, MaxPooling())

# %% [markdown]
# ## Training on raw strings
#
# The package comes with a small sample of review sentences, which a language model wrote and
# labelled. Each label is about one thing that the sentence mentions, such as its "battery life". We
# keep the sentences that have only one label, and hold a fifth of them out of training, to measure
# the model on. So few sentences can show that a layer learns, but not how good it is.

# %%
sample = pd.read_csv(shipped("samples/targets.csv")).drop_duplicates("text", keep=False)
sample = sample.sample(frac=1, random_state=0)  # shuffles the rows
texts = sample["text"].to_numpy(object)
labels, classes = pd.factorize(sample["label"], sort=True)
cut = len(sample) * 4 // 5
print(f"{cut} sentences to train on, and {len(sample) - cut} held out")

# %% [markdown]
# `TextVectorization` splits a string into words and gives each word a number. It pads with the
# number 0. `Embedding` looks up a vector for each number, and with `mask_zero=True` it also makes
# the mask. Keras hands that mask to every later layer whose `call` has a `mask` argument, so you do
# not pass it yourself. `TextVectorization` works inside a model only on the TensorFlow back end.
#
# To keep this model small, it has no LSTM, and pools the word vectors themselves.

# %%
vectorise = keras.layers.TextVectorization()
vectorise.adapt(texts[:cut])
embedding = keras.layers.Embedding(vectorise.vocabulary_size(), 32, mask_zero=True)
pooling = AttentionPooling(16)
model = keras.Sequential(
    [
        keras.Input((), dtype="string"),
        vectorise,  # (batch, words)
        embedding,  # (batch, words, 32)
        pooling,  # (batch, 32)
        keras.layers.Dense(len(classes), activation="softmax"),
    ]
)
model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy", metrics=["accuracy"])
held_out = (texts[cut:], labels[cut:])
log = model.fit(texts[:cut], labels[:cut], validation_data=held_out, epochs=10, verbose=0).history
print(f"Accuracy: {log['accuracy'][-1]:.0%} in training, {log['val_accuracy'][-1]:.0%} held out")

# %% [markdown]
# The model has met each word only a few times, and many words of the held-out sentences not at all.
# That is why the papers start from word vectors that were learnt on far more text. We can now ask
# the trained layer which words it attends to.

# %%
reviews = np.array(["The soup was cold and the waiter was rude", "A lovely room"], object)
_, alpha = pooling(embedding(vectorise(reviews)), return_attention_scores=True)
for word, weight in zip(reviews[0].split(), ops.convert_to_numpy(alpha)[0], strict=True):
    print(f"{weight:.2f} {word}")

# %% [markdown]
# ## Saving, and loading in a new process
#
# A `.keras` file holds each layer's config and weights, and here the vocabulary too. It does not
# hold the layers' code. To load it, Keras must find each class by its name, so a class of your own
# needs the decorator `@keras.saving.register_keras_serializable()`, and its module must be imported
# first. For the package's layers, `import absa_lab.layers` does all of that.
#
# The program below runs in a new Python process, which knows nothing of this lesson. It gets the
# same probabilities from the file.

# %%
program = """
import sys

import keras
import numpy as np

import absa_lab.layers

model = keras.saving.load_model(sys.argv[1])
print(model.predict(np.array(sys.argv[2:], object), verbose=0).tolist())
"""

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "sentiment.keras")
    model.save(path)
    command = [sys.executable, "-c", program, path, *reviews]
    finished = subprocess.run(command, capture_output=True, text=True)
assert finished.returncode == 0, finished.stderr

probabilities = json.loads(finished.stdout)
assert_allclose(probabilities, model.predict(reviews, verbose=0), atol=1e-5)
print(pd.DataFrame(probabilities, index=reviews, columns=classes).round(2))
