# %% [markdown]
# # 2. Rotatory attention: several inputs, and empty contexts
#
# "Lovely screen, dreadful keyboard" holds two opinions. LCR-Rot splits the sentence at the target
# into a left context, the target and a right context. Then attention rotates:
#
#     attend(h, q) = sum_i alpha_i h_i,  where  alpha = softmax(tanh(h_i W q + b))
#
#     r_t  = mean(h_t)                                          (1) the target, roughly
#     r_l  = attend(h_l, r_t)      r_r  = attend(h_r, r_t)      (2-4) it picks the contexts' words
#     r_tl = attend(h_t, r_l)      r_tr = attend(h_t, r_r)      (5-7) they pick the target's words
#     v    = [r_l; r_tl; r_tr; r_r]                             (8)

# %%
import keras
import matplotlib.pyplot as plt
import numpy as np
from keras import ops
from numpy.testing import assert_allclose

from absa_core.layers import Shape, Tensor, masked_mean
from absa_core.testing import check_layer, passes
from lcr_rot.layers import BilinearAttention, RotatoryAttention

keras.utils.set_random_seed(0)

# %% [markdown]
# ## In NumPy
#
# Each of the four `attend`s has its own W and b. A sum over no words is zero, which is the right
# answer when the target starts or ends the sentence.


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
# A layer with several inputs takes them as a list. `build` then gets a list of shapes, and `call`
# a list of masks. Each part is padded on its own. In the second row, the left context is empty.

# %%
lengths = np.array([[3, 2, 4], [0, 1, 5]])  # (rows, parts)
random = np.random.default_rng(0)
states = [random.normal(size=(2, n, 6)).astype("float32") for n in lengths.max(axis=0)]
masks = [np.arange(part.max()) < part[:, None] for part in lengths.T]

layer = RotatoryAttention()
v, alpha = keras.tree.map_structure(ops.convert_to_numpy, layer(states, mask=masks))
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
# The weights are never far apart. `tanh` keeps scores within ±1, so one word can get at most
# e² ≈ 7.4 times another's weight. The LSTM below has to do much of the choosing.
#
# ## A real mistake
#
# The paper's "no attention" ablation takes three means. The obvious code divides by the number of
# words. It works until a target is a sentence's first word: then 0/0 puts NaN in the loss, and the
# next step puts it in every weight. `check_layer` always includes an empty row. Its second argument
# says how to call a layer that has another signature.


# %%
class ThreeMeans(keras.layers.Layer):
    def call(self, states: list[Tensor], mask: list[Tensor]) -> Tensor:
        words = [ops.cast(m, self.compute_dtype)[..., None] for m in mask]
        means = [ops.sum(h * w, 1) / ops.sum(w, 1) for h, w in zip(states, words, strict=True)]
        return ops.concatenate(means, axis=-1)


def three_parts(layer: keras.Layer, h: Tensor, mask: Tensor) -> Tensor:
    return layer([h, ops.tanh(h), -h], mask=[mask] * 3)


assert not passes(check_layer, ThreeMeans(), three_parts)
assert passes(check_layer, RotatoryAttention(rotation="none"), three_parts)

# %% [markdown]
# ## Exercise
#
# Write the first half of the rotation, `[r_l; r_t; r_r]`, from two `BilinearAttention` layers. They
# are made and built for you: a layer must build its sub-layers, or a saved file has nowhere to put
# their weights. Call one as `r, alpha = self.left(h, query, mask=mask)`.


# %%
class HalfRotation(keras.layers.Layer):
    def build(self, states_shape: list[Shape]) -> None:
        left, target, right = states_shape
        self.left = BilinearAttention(dtype=self.dtype_policy)
        self.right = BilinearAttention(dtype=self.dtype_policy)
        self.left.build(left, target)
        self.right.build(right, target)

    def call(self, states: list[Tensor], mask: list[Tensor]) -> Tensor:
        return ops.concatenate(list(map(masked_mean, states, mask)), axis=-1)  # change this


def check_exercise(mine: keras.Layer) -> None:
    real = RotatoryAttention(rotation="contexts-only")
    expected, _ = real(states, mask=masks)
    mine(states, mask=masks)
    mine.set_weights(real.get_weights())
    found, expected = map(ops.convert_to_numpy, (mine(states, mask=masks), expected))
    assert_allclose(found, expected, atol=1e-5, err_msg="differs from the real layer")
    check_layer(mine, three_parts, features=6)


passes(check_exercise, HalfRotation())

# %% [markdown]
# ### One solution


# %%
class Solution(HalfRotation):
    def call(self, states: list[Tensor], mask: list[Tensor]) -> Tensor:
        r_t = masked_mean(states[1], mask[1])
        r_l, _ = self.left(states[0], r_t, mask=mask[0])
        r_r, _ = self.right(states[2], r_t, mask=mask[2])
        return ops.concatenate([r_l, r_t, r_r], axis=-1)


assert passes(check_exercise, Solution())
