# %% [markdown]
# # 4. Sparse attention: from a dense mask to tiles
#
# Self-attention scores every pair of words, which costs n² time and memory. In CBSA, word i sees
# only its neighbours and every k-th word:
#
#     allowed(i, j) = |i - j| <= c  or  k divides i - j
#     output = softmax(Q K' / sqrt(d), over the allowed pairs) V W_O

# %%
import time
from collections.abc import Callable

import keras
import matplotlib.pyplot as plt
import numpy as np
from keras import ops
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from absa_core.testing import passes
from cbsa.layers import SparseSelfAttention
from cbsa.patterns import Tiles, local_tiles, strided_tiles, to_tiles

keras.utils.set_random_seed(0)
n, c, k = 64, 4, 16

# %% [markdown]
# ## In NumPy, with a dense mask
#
# This is the definition, for one head. It saves nothing: it computes all n² scores, and then
# throws most of them away. (Masking after a softmax is right if the weights are then made to
# sum to 1 again, which lesson 1's first try left out.)

# %%
distance = np.abs(np.arange(n)[:, None] - np.arange(n))
near, in_step = distance <= c, distance % k == 0


def attend(x: np.ndarray, layer: SparseSelfAttention, counts: np.ndarray) -> np.ndarray:
    """`counts` says how many times each pair enters the softmax: 0 or 1, if all is well."""
    W_Q, W_K, W_V, W_O = layer.get_weights()
    weights = softmax((x @ W_Q) @ (x @ W_K).T / np.sqrt(x.shape[1]), axis=1) * counts
    return weights / weights.sum(axis=1, keepdims=True) @ (x @ W_V) @ W_O


# %% [markdown]
# ## In Keras, with tiles
#
# To skip the other pairs, gather words into small groups, and score each group with one small
# product. Neighbours are runs of 16 queries, against keys that reach c further. For the stride,
# words that leave the same remainder by k see only each other, so they make a group. Tiny products
# are slow, so in a short text several remainders share a tile: here, four.
#
# The picture shows the allowed pairs in blue, and in grey the others that the tiles compute and
# then mask. White pairs are never touched, and their share grows with n.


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
# `to_tiles` does the gathering, and one `einsum` then scores every tile at once.

# %%
tiles = local_tiles(n, c)
Q = K = ops.ones((1, n, 2, 8))  # (batch, n, heads, head size)
scores = ops.einsum("hbtqd,hbtkd->hbtqk", to_tiles(Q, tiles.queries), to_tiles(K, tiles.keys))
print("(heads, batch, tiles, queries, keys) =", tuple(scores.shape))

# %% [markdown]
# ## A real mistake
#
# A query's scores now lie in two tiles, so they are concatenated for one softmax. The mistake is to
# forget that the patterns overlap: a word is near itself, and 0 is a multiple of k. So every word
# counts itself twice. Nothing fails, and the model is not the paper's. Only a comparison with the
# definition catches it. The real layer masks the near pairs out of the strided tiles.

# %%
x = np.random.default_rng(0).normal(size=(n, 8)).astype("float32")
layer = SparseSelfAttention(heads=1, c=c, k=k)
real = ops.convert_to_numpy(layer(x[None]))[0]


def check_against_the_definition(output: np.ndarray) -> None:
    expected = attend(x, layer, near | in_step)
    assert_allclose(output, expected, atol=1e-4, err_msg="differs from the dense mask")


overlapping = attend(x, layer, near.astype(int) + in_step)
apart = attend(x, layer, near.astype(int) + (in_step & ~near))
assert not passes(check_against_the_definition, overlapping)
assert passes(check_against_the_definition, apart)
assert passes(check_against_the_definition, real)

# %% [markdown]
# ## What it costs
#
# Gathering has a price, so tiles pay off only on long texts. Most reviews are under 100 words.


# %%
def milliseconds(pattern: str, words: int) -> float:
    model = keras.Sequential([keras.Input((words, 64)), SparseSelfAttention(pattern=pattern)])
    model.compile(jit_compile=False)
    text, times = np.ones((1, words, 64), "float32"), []
    for _ in range(4):
        start = time.perf_counter()
        model.predict_on_batch(text)
        times.append(1000 * (time.perf_counter() - start))
    return min(times)


lengths = [64, 256, 1024, 4096]
figure, axes = plt.subplots(figsize=(5, 3), layout="constrained")
for pattern in ("dense", "sparse"):
    axes.loglog(lengths, [milliseconds(pattern, words) for words in lengths], "o-", label=pattern)
axes.set(xlabel="words", ylabel="milliseconds")
axes.legend()
plt.show()

# %% [markdown]
# ## Exercise
#
# When k divides n, the strided groups need no gathering: a reshape and a transpose make them.
# Return an array (k, n / k) whose row r holds the positions with the remainder r, in order.


# %%
def strided_groups(n: int, k: int) -> np.ndarray:
    return np.arange(n).reshape(k, n // k)  # change this


def check_exercise(groups: Callable[[int, int], np.ndarray]) -> None:
    for words, stride in [(12, 4), (64, 16), (6, 1)]:
        expected = [range(remainder, words, stride) for remainder in range(stride)]
        assert_array_equal(groups(words, stride), expected, f"wrong for n={words}, k={stride}")


passes(check_exercise, strided_groups)

# %% [markdown]
# ### One solution

# %%
assert passes(check_exercise, lambda n, k: np.arange(n).reshape(n // k, k).T)
