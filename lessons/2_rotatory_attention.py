# %% [markdown]
# # 2. Rotatory attention: several inputs, and empty contexts
#
# "Lovely screen, dreadful keyboard" holds two opinions, so a model must be told which one we want.
# The words that we ask about, such as "screen", are the *target*. LCR-Rot splits the sentence into
# three parts: the *left context* before the target, the target itself, and the *right context*
# after it. An LSTM reads each part, and gives the states `h_l`, `h_t` and `h_r`.
#
# The attention of lesson 1 scored each word by itself. Here a word is scored by how well it matches
# another vector, the *query* `q`. The attention is called rotatory because the target first picks
# out words of the contexts, and the contexts then pick out words of the target. The numbers are
# those of the paper's equations.
#
#     attend(h, q) = sum_i alpha_i h_i,  where  alpha = softmax(tanh(h_i W q + b))
#
#     r_t  = mean(h_t)                                          (1)
#     r_l  = attend(h_l, r_t)      r_r  = attend(h_r, r_t)      (2-4)
#     r_tl = attend(h_t, r_l)      r_tr = attend(h_t, r_r)      (5-7)
#     v    = [r_l; r_tl; r_tr; r_r]                             (8)

# %%
import keras
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from keras import ops
from numpy.testing import assert_allclose

from absa_core.layers import Shape, Tensor
from absa_core.storage.files import shipped
from absa_core.testing import check_layer, example_batch, fails_on_purpose, mark_exercise, passes
from absa_lab.layers import BilinearAttention, Pooling, RotatoryAttention, masked_mean

keras.utils.set_random_seed(0)

# %% [markdown]
# ## In NumPy
#
# Each of the four calls of `attend` has its own W and b, which we take from the Keras layer. When
# the target starts or ends the sentence, one context is empty. A sum over no words is zero, so that
# context becomes a vector of zeros.


# %%
def attend(h: np.ndarray, q: np.ndarray, layer: BilinearAttention) -> np.ndarray:
    W, b = layer.get_weights()
    e = np.exp(np.tanh(h @ W @ q + b))
    return (e / e.sum()) @ h


def rotate(h_l: np.ndarray, h_t: np.ndarray, h_r: np.ndarray, layer: keras.Layer) -> np.ndarray:
    r_t = h_t.mean(axis=0)
    r_l, r_r = attend(h_l, r_t, layer.left), attend(h_r, r_t, layer.right)
    r_tl, r_tr = attend(h_t, r_l, layer.target_left), attend(h_t, r_r, layer.target_right)
    return np.concatenate([r_l, r_tl, r_tr, r_r])


# %% [markdown]
# ## In Keras
#
# A layer with several inputs takes them as a list. Its `build` then gets a list of shapes, and its
# `call` gets a list of masks. Each of the three parts is padded separately.
#
# Here are random states for two sentences. The second starts with its target, so its left context
# is empty. `RotatoryAttention` returns `v` alone, unless you ask for the attention weights too.

# %%
lengths = np.array([[3, 2, 4], [0, 1, 5]])  # the words in each sentence's three parts
random = np.random.default_rng(0)
states = [random.normal(size=(2, n, 6)).astype("float32") for n in lengths.max(axis=0)]
masks = [np.arange(part.max()) < part[:, None] for part in lengths.T]

layer = RotatoryAttention()
outputs = layer(states, mask=masks, return_attention_scores=True)
v, alpha = keras.tree.map_structure(ops.convert_to_numpy, outputs)
for row in range(2):
    parts = [h[row, :n] for h, n in zip(states, lengths[row], strict=True)]
    assert_allclose(v[row], rotate(*parts, layer), atol=1e-5)

figure, panels = plt.subplots(1, 4, figsize=(8, 1.8), sharey=True, layout="constrained")
for axes, name in zip(panels, ["left", "target_left", "target_right", "right"], strict=True):
    picture = axes.imshow(alpha[name], cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.set(title=name, xlabel="word", xticks=range(alpha[name].shape[1]))
panels[0].set_yticks([0, 1], ["target in the middle", "target first"])
figure.colorbar(picture, label="alpha")
plt.show()

# %% [markdown]
# The weights within a part are never far apart. `tanh` keeps every score between -1 and 1, so one
# word can get at most e² ≈ 7.4 times the weight of another.
#
# ## A deliberate mistake
#
# An *ablation* is a model with one part taken out, to see what that part was worth. The paper's
# ablation without attention takes the mean of each of the three parts. The obvious code divides by
# the number of words, and it works until a context is empty. Then 0/0 makes the loss NaN, and the
# next training step spreads the NaN to the weights.
#
# `check_layer` always includes an empty text, so it catches this. Its second argument is a function
# that says how to call a layer that takes something other than one sequence and its mask.


# %% tags=["setup"]
def three_parts(layer: keras.Layer, h: Tensor, mask: Tensor) -> Tensor:
    return layer([h, ops.tanh(h), -h], mask=[mask] * 3)


# %%
class ThreeMeans(Pooling):  # Pooling is a Keras layer whose compute_mask returns None
    def call(self, states: list[Tensor], mask: list[Tensor]) -> Tensor:
        words = [ops.cast(m, self.compute_dtype)[..., None] for m in mask]
        means = [ops.sum(h * w, 1) / ops.sum(w, 1) for h, w in zip(states, words, strict=True)]
        return ops.concatenate(means, axis=-1)


fails_on_purpose(check_layer, ThreeMeans(), three_parts)

# %% [markdown]
# The cure is to divide by at least 1, as `masked_mean` and the package's own ablation do.

# %%
assert passes(check_layer, RotatoryAttention(rotation="none"), three_parts)

# %% [markdown]
# ## Exercise
#
# Write the first half of the rotation, which returns `[r_l; r_t; r_r]`. You need the two
# `BilinearAttention` layers that `build` makes, and you call one as
# `self.left(h, query, mask=mask)`. Notice that `build` also builds them. Otherwise their weights
# would not exist yet when Keras loads a saved file. When you have tried it, compare your answer
# with [this solution](solutions/2_rotatory_attention.py).


# %% tags=["exercise"]
class HalfRotation(Pooling):
    def build(self, states_shape: list[Shape]) -> None:
        left, target, right = states_shape
        self.left = BilinearAttention(dtype=self.dtype_policy)
        self.right = BilinearAttention(dtype=self.dtype_policy)
        self.left.build(left, target)
        self.right.build(right, target)

    def call(self, states: list[Tensor], mask: list[Tensor]) -> Tensor:
        means = list(map(masked_mean, states, mask, strict=True))
        return ops.concatenate(means, axis=-1)  # change this


# %% tags=["check"]
def check_exercise(mine: keras.Layer) -> None:
    h, mask = example_batch()
    states, masks = [h, np.tanh(h), -h], [mask, np.roll(mask, 1, axis=0), mask[::-1].copy()]
    theirs = RotatoryAttention(rotation="contexts-only")
    expected = ops.convert_to_numpy(theirs(states, mask=masks))
    mine(states, mask=masks)  # the first call makes the weights
    mine.set_weights(theirs.get_weights())
    found = ops.convert_to_numpy(mine(states, mask=masks))
    assert_allclose(found, expected, atol=1e-5, err_msg="differs from the package's layer")
    check_layer(mine, three_parts)


mark_exercise(check_exercise, HalfRotation())

# %% [markdown]
# ## Training on text
#
# We use the sample of lesson 1, which a language model wrote and labelled, and this time we keep
# the sentences with several targets. A sentence has one row for each of its targets. We hold out
# whole sentences, so that the model is never measured on a sentence that it was trained on.

# %%
sample = pd.read_csv(shipped("samples/targets.csv"))
labels, classes = pd.factorize(sample["label"], sort=True)
is_held = pd.factorize(sample["text"])[0] % 5 == 0  # every fifth sentence

vectorise = keras.layers.TextVectorization(output_sequence_length=16)
vectorise.adapt(sample["text"][~is_held].tolist())


def word_numbers(rows: pd.DataFrame) -> list[Tensor]:
    """The left contexts, the targets and the right contexts, each padded with zeros."""
    pieces = [row.text.partition(row.target) for row in rows.itertuples()]
    return [vectorise(list(part)) for part in zip(*pieces, strict=True)]


# %% [markdown]
# The model has three inputs, so we connect its layers by calling them, which Keras calls the
# *functional* style. The parts share one `Embedding`, and each has its own LSTM, which reads in
# both directions. `mask_zero=True` makes a mask for each part. Keras carries the three masks
# through the LSTMs, and gives them to `RotatoryAttention` as a list.
#
# This is LCR-Rot in miniature. The full model is in `lcr_rot/model.py`.

# %%
inputs = [keras.Input((None,), dtype="int64", name=name) for name in ("left", "target", "right")]
embedding = keras.layers.Embedding(vectorise.vocabulary_size(), 32, mask_zero=True)
h = [
    keras.layers.Bidirectional(keras.layers.LSTM(16, return_sequences=True))(embedding(part))
    for part in inputs
]
v = RotatoryAttention()(h)  # (batch, 4 * 32)
model = keras.Model(inputs, keras.layers.Dense(len(classes), activation="softmax")(v))

model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy", metrics=["accuracy"])
log = model.fit(
    word_numbers(sample[~is_held]),
    labels[~is_held],
    validation_data=(word_numbers(sample[is_held]), labels[is_held]),
    epochs=8,
    verbose=0,
).history
print(f"Accuracy: {log['accuracy'][-1]:.0%} in training, {log['val_accuracy'][-1]:.0%} held out")

# %% [markdown]
# A few hundred rows are far too few to learn word vectors from, so expect mistakes on new
# sentences. Unlike the model of lesson 1, though, this one can give two answers for one sentence.

# %%
rows = pd.DataFrame({"text": "Lovely screen, dreadful keyboard", "target": ["screen", "keyboard"]})
probabilities = model.predict(word_numbers(rows), verbose=0)
print(pd.DataFrame(probabilities, index=rows["target"], columns=classes).round(2))
