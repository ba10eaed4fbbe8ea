# %% [markdown]
# # 4. Sparse attention: from a dense mask to tiles
#
# In *self-attention*, every word of a text attends to the other words. Each word is turned into
# three vectors: a *query*, a *key* and a *value*, which are the rows of Q, K and V. Word i scores
# word j by the product of its own query with j's key, and its output is a weighted sum of the
# values. A layer does this several times side by side, and each copy is called a *head*.
#
# For a text of n words, that makes n² scores. CBSA's attention is *sparse*: word i sees only the c
# words on each side of it, and every k-th word beyond them. The distance k is called the *stride*,
# and d is the size of a head's vectors.
#
#     allowed(i, j) = |i - j| <= c  or  k divides i - j
#     output = softmax(Q K' / sqrt(d), over the allowed pairs) V W_O

# %%
import inspect
import time
from collections.abc import Callable

import keras
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from keras import ops
from numpy.testing import assert_allclose, assert_array_equal

from absa_core.storage.files import shipped
from absa_core.testing import fails_on_purpose, mark_exercise, passes
from absa_lab.layers import MaskedSelfAttention, MeanPooling, SparseSelfAttention
from cbsa.patterns import Tiles, local_tiles, strided_tiles, to_tiles

keras.utils.set_random_seed(0)
n, c, k = 64, 4, 16

# %% [markdown]
# ## In NumPy
#
# This is the definition, for one head. It computes all n² scores, and multiplies those of the
# forbidden pairs by 0 before it makes each row's weights sum to 1. The n-by-n table of allowed
# pairs is called a *dense mask*, because it has an entry for every pair.

# %%
distance = np.abs(np.arange(n)[:, None] - np.arange(n))
near, in_step = distance <= c, distance % k == 0


def attend(x: np.ndarray, layer: keras.Layer, counts: np.ndarray) -> np.ndarray:
    """`counts` says how many times each pair enters the softmax, which should be 0 or 1."""
    W_Q, W_K, W_V, W_O = layer.get_weights()
    weights = np.exp((x @ W_Q) @ (x @ W_K).T / np.sqrt(x.shape[1])) * counts
    return weights / weights.sum(axis=1, keepdims=True) @ (x @ W_V) @ W_O


# %% [markdown]
# ## In Keras, with a dense mask
#
# `MaskedSelfAttention`, in `cbsa/dense_mask.py`, does the same for a padded batch and any number of
# heads. Read its `call` first, because the rest of this lesson is only a quicker way to the same
# numbers. A pair is `visible` if the pattern allows it and its key is not padding. In the `einsum`
# strings, b is the text, h the head, i the query, j the key and d the feature.

# %%
print(inspect.getsource(MaskedSelfAttention.call))

# %%
x = np.random.default_rng(0).normal(size=(n, 8)).astype("float32")
masked = MaskedSelfAttention(heads=1, c=c, k=k)


def check_against_the_definition(output: np.ndarray) -> None:
    expected = attend(x, masked, near | in_step)
    assert_allclose(output, expected, atol=1e-4, err_msg="differs from the definition")


assert passes(check_against_the_definition, ops.convert_to_numpy(masked(x[None]))[0])

# %% [markdown]
# ## In Keras, with tiles
#
# The dense mask saves no work, since it scores every pair and then throws most scores away. To skip
# those pairs, `SparseSelfAttention` gathers the words into small groups, and scores each group with
# one small matrix product. We call such a group of queries and keys a *tile*. There are two kinds:
#
# - A *local* tile has 8 neighbouring queries, and keys that reach c words further on each side.
# - A *strided* tile has the words whose positions leave the same remainder when divided by k. Very
#   small products are slow, so in a short text several remainders share a tile.
#
# The picture shows the allowed pairs in blue. The grey pairs are computed too, because they fall
# inside a tile, and are then masked. The white pairs are never computed.


# %%
def computed(tiles: Tiles) -> np.ndarray:
    pairs = np.zeros((n, n), bool)
    for i, j in zip(*(ops.convert_to_numpy(side.positions) for side in tiles), strict=True):
        pairs[np.ix_(i[(i >= 0) & (i < n)], j[(j >= 0) & (j < n)])] = True
    return pairs


figure, panels = plt.subplots(1, 2, figsize=(7, 3.6), sharey=True, layout="constrained")
patterns = {"local": (local_tiles(n, c), near), "strided": (strided_tiles(n, k), in_step)}
colours = np.array([[1, 1, 1], [0.8, 0.8, 0.8], [0.12, 0.37, 0.66]])
for axes, (name, (tiles, allowed)) in zip(panels, patterns.items(), strict=True):
    assert computed(tiles)[allowed].all()
    axes.imshow(colours[computed(tiles).astype(int) + allowed])
    axes.set(title=name, xlabel="key j")
panels[0].set_ylabel("query i")
plt.show()

# %% [markdown]
# `to_tiles` gathers the words, and one `einsum` then scores all the tiles at once. On TensorFlow,
# the gathering has a gradient of its own, written in TensorFlow for speed. On the other back ends
# it is plain `ops.take`.

# %%
tiles = local_tiles(n, c)
Q = K = ops.ones((1, n, 2, 8))  # (batch, n, heads, head size)
scores = ops.einsum("hbtqd,hbtkd->hbtqk", to_tiles(Q, tiles.queries), to_tiles(K, tiles.keys))
print("(heads, batch, tiles, queries, keys) =", tuple(scores.shape))

# %% [markdown]
# ## A deliberate mistake
#
# A query's scores now lie in two tiles, so they are concatenated to go through one softmax. It is
# easy to forget that the two patterns overlap. A word is near itself, and its distance from itself,
# 0, is also a multiple of k. So every word would count itself twice. Such a layer runs and trains,
# but it is not the paper's layer, and only a comparison with the definition shows that.

# %%
fails_on_purpose(check_against_the_definition, attend(x, masked, near.astype(int) + in_step))

# %% [markdown]
# `SparseSelfAttention` masks the near pairs out of the strided tiles. It has the same weights as
# `MaskedSelfAttention`, so we can copy them across and check it in the same way.

# %%
tiled = SparseSelfAttention(heads=1, c=c, k=k)
tiled.build((None, n, 8))
tiled.set_weights(masked.get_weights())
assert passes(check_against_the_definition, ops.convert_to_numpy(tiled(x[None]))[0])

# %% [markdown]
# ## What it costs
#
# Gathering takes time too, so tiles help most on long texts. The next cell times both layers on
# your machine. See how the gap changes with the length, and remember that many reviews have
# fewer than 100 words.


# %%
def milliseconds(layer: keras.Layer, lengths: list[int]) -> list[float]:
    model = keras.Sequential([keras.Input((None, 64)), layer])
    model.compile(jit_compile=False)

    def once(words: int) -> float:
        text, start = np.ones((1, words, 64), "float32"), time.perf_counter()
        model.predict_on_batch(text)
        return 1000 * (time.perf_counter() - start)

    return [min(once(words) for _ in range(4)) for words in lengths]


lengths = [32, 128, 512, 2048]
figure, axes = plt.subplots(figsize=(5, 3), layout="constrained")
for name, layer in {"dense mask": MaskedSelfAttention(), "tiles": SparseSelfAttention()}.items():
    axes.loglog(lengths, milliseconds(layer, lengths), "o-", label=name)
axes.set(xlabel="words", ylabel="milliseconds")
axes.legend()
plt.show()

# %% [markdown]
# ## Exercise
#
# When k divides n, the strided groups need no gathering, because a reshape and a transpose can make
# them. Return an array of shape (k, n / k) whose row r holds, in order, the positions that leave
# the remainder r. When you have tried it, compare your answer with
# [this solution](solutions/4_sparse_attention.py).


# %% tags=["exercise"]
def strided_groups(n: int, k: int) -> np.ndarray:
    return np.arange(n).reshape(k, n // k)  # change this


# %% tags=["check"]
def check_exercise(groups: Callable[[int, int], np.ndarray]) -> None:
    for words, stride in [(12, 4), (64, 16), (6, 1)]:
        expected = [range(remainder, words, stride) for remainder in range(stride)]
        assert_array_equal(groups(words, stride), expected, f"wrong for n={words}, k={stride}")


mark_exercise(check_exercise, strided_groups)

# %% [markdown]
# ## Training on text
#
# CBSA gives one label to a whole review, and was made for Chinese. The package has a small sample
# of Chinese reviews, which a language model wrote and labelled. Chinese has no spaces between its
# words, so we take each character as a word. These reviews are short, so we make c and k small.
#
# The attention returns a vector for each word and passes the mask on, and `MeanPooling` then takes
# the mean of those vectors. The full model, in `cbsa/model.py`, has an LSTM before the attention,
# and uses `PooledSparseSelfAttention`, which does the work of our two layers in one.

# %%
sample = pd.read_csv(shipped("samples/reviews-zh.csv")).sample(frac=1, random_state=0)
labels, classes = pd.factorize(sample["label"], sort=True)
cut = len(sample) * 4 // 5

vectorise = keras.layers.TextVectorization(split="character")
vectorise.adapt(sample["text"].tolist()[:cut])
numbers = ops.convert_to_numpy(vectorise(sample["text"].tolist()))


def classifier(attention: keras.Layer) -> keras.Model:
    return keras.Sequential(
        [
            keras.Input((None,), dtype="int64"),
            keras.layers.Embedding(vectorise.vocabulary_size(), 32, mask_zero=True),
            attention,  # (batch, n, 32)
            MeanPooling(),  # (batch, 32)
            keras.layers.Dense(len(classes), activation="softmax"),
        ]
    )


model = classifier(SparseSelfAttention(heads=2, c=2, k=5))
model.compile(keras.optimizers.Adam(0.005), "sparse_categorical_crossentropy", metrics=["accuracy"])
held_out = (numbers[cut:], labels[cut:])
log = model.fit(numbers[:cut], labels[:cut], validation_data=held_out, epochs=10, verbose=0).history
print(f"Accuracy: {log['accuracy'][-1]:.0%} in training, {log['val_accuracy'][-1]:.0%} held out")

# %% [markdown]
# The layer learns the training reviews, but they are too few to teach it Chinese, so the held-out
# accuracy may be little better than a guess. As a last check, we copy the trained weights into a
# model with the dense mask, which gives the same probabilities.

# %%
twin = classifier(MaskedSelfAttention(heads=2, c=2, k=5))
twin.set_weights(model.get_weights())
assert passes(lambda: assert_allclose(twin(numbers), model(numbers), atol=1e-4))
