# %% [markdown]
# # 5. A faster LSTM, and a model of your own
#
# This lesson has two parts. The first shows how the package's recurrent layer saves work. In the
# second, you put a layer of your own into a paper's model, measure whether it helps, and save it.
#
# At each step, an LSTM computes its gates from the word's vector `x` and its last output `h`:
#
#     gates = x W + h U + b
#
# Only `h U` has to wait for the step before. On a CPU, Keras's own `LSTM` layer computes both
# products inside its loop over the words, and it computes them for the padding too.

# %%
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import keras
import matplotlib.pyplot as plt
import numpy as np
from keras import ops
from numpy.testing import assert_allclose

import absa_lab
from absa_core.layers import Shape, Tensor
from absa_core.storage.files import shipped
from absa_core.testing import check_layer, fails_on_purpose, mark_exercise, passes
from absa_lab.layers import AttentionPooling, LSTMCell, Pooling, Recurrence
from lcr_rot import LCRRot
from lcr_rot.model import lcr_rot_model

keras.utils.set_random_seed(0)

# %% [markdown]
# ## In NumPy
#
# Words repeat, so `x W` can be computed once for each *distinct* word and then looked up. Here is a
# made-up batch of 64 texts. `table` has a vector for each distinct word, and `rows` says which row
# of the table stands at each place in each text. Row 0 is the padding.

# %%
random = np.random.default_rng(0)
lengths = np.sort(random.integers(10, 60, size=64))[::-1]
mask = np.arange(lengths.max()) < lengths[:, None]
words = (1 + random.zipf(1.2, mask.shape) % 5000) * mask  # a few are common, and most are rare
distinct, rows = np.unique(words, return_inverse=True)
rows = rows.reshape(mask.shape).astype("int32")
table = random.normal(size=(len(distinct), 300)).astype("float32")

W = random.normal(size=(300, 512))
assert_allclose(table[rows] @ W, (table @ W)[rows], atol=1e-9)
print(f"{mask.size:,} places, {mask.sum():,} words, {len(distinct) - 1:,} distinct words")

# %% [markdown]
# There is a second saving. If the longest text comes first, the batch can shrink as the texts end.
# Keras's layer computes the whole rectangle below, but only the dark part holds words.

# %%
figure, axes = plt.subplots(figsize=(5, 3), layout="constrained")
axes.imshow(mask, cmap="Blues", vmin=-0.2, vmax=1.3, aspect="auto")
axes.set(xlabel="time step", ylabel="text, longest first")
plt.show()

# %% [markdown]
# ## In Keras
#
# This is why the package's cells come in two halves. `project` computes `x W + b` before the loop,
# and `step`, which you met in lesson 3, runs inside it. `Recurrence` has a faster loop for such
# cells, which skips the padding. If you also give it a `table` and `rows`, it projects each
# distinct word only once.
#
# The faster loop is written in TensorFlow, not in `keras.ops`, and is in
# `absa_core/layers/packed.py`. `Recurrence` uses it in training. To predict from `rows`, it has a
# like loop that converts to ONNX, in `shrinking.py`.
# In every other case, on the other back ends and under the XLA compiler, it runs Keras's own `RNN`.
# With the same weights, the three models below give the same numbers.


# %%
def model_of(*layers: keras.Layer) -> keras.Model:
    model = keras.Sequential([keras.Input((None,), dtype="int32"), *layers])
    model.compile("sgd", "mse", jit_compile=False)
    return model


class WithTable(keras.layers.Wrapper):
    """Gives a `Recurrence` the table of distinct words, in place of an `Embedding`."""

    def build(self, rows_shape: Shape) -> None:
        self.layer.build(table.shape)

    def call(self, rows: Tensor) -> Tensor:
        return self.layer(ops.array(table), rows=rows, mask=rows > 0)


embedding = keras.layers.Embedding(*table.shape, mask_zero=True, weights=[table], trainable=False)
bilstm = keras.layers.Bidirectional(keras.layers.LSTM(128, return_sequences=True))
models = {
    "Keras's LSTM": model_of(embedding, bilstm),
    "Recurrence": model_of(embedding, Recurrence(LSTMCell(128))),
    "Recurrence with the table": model_of(WithTable(Recurrence(LSTMCell(128)))),
}
expected = ops.convert_to_numpy(bilstm(embedding(rows)))


def check_against_keras(states: Tensor) -> None:
    found = ops.convert_to_numpy(states)
    assert_allclose(found[mask], expected[mask], atol=1e-4, err_msg="differs from Keras's LSTM")


for model in list(models.values())[1:]:
    model.layers[-1].set_weights(bilstm.get_weights())
    assert passes(check_against_keras, model(rows, training=True))

# %% [markdown]
# ## A deliberate mistake
#
# It is tempting to drop the mask for speed, and to set the padding's states to zero afterwards. The
# forward direction survives that, since the padding comes after the words. The backward direction
# reads the padding *first*, and carries what it read into the words.

# %%
fails_on_purpose(check_against_keras, bilstm(table[rows]) * mask[..., None])

# %% [markdown]
# Now we time one training step of each model on your machine. `absa-lab bench` makes such
# comparisons more carefully, with whole models.

# %%
for name, model in models.items():
    times = []
    for _ in range(5):
        start = time.perf_counter()
        model.train_on_batch(rows, 0 * expected)
        times.append(time.perf_counter() - start)
    print(f"{name}: {1000 * min(times):.0f} ms")

# %% [markdown]
# ## Your own layer in a paper's model
#
# Does LCR-Rot need its rotation? To find out, we write a simpler layer, which pools each of the
# three parts with the attention of lesson 1. It is called just as `RotatoryAttention` is, with a
# list of states and a list of masks, so it can take that layer's place.


# %% tags=["setup"]
class PooledParts(Pooling):
    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units

    def build(self, states_shape: list[Shape]) -> None:
        self.pooling = AttentionPooling(self.units, dtype=self.dtype_policy)
        self.pooling.build(states_shape[0])

    def call(self, states: list[Tensor], mask: list[Tensor]) -> Tensor:
        parts = [self.pooling(h, mask=m) for h, m in zip(states, mask, strict=True)]
        return ops.concatenate(parts, axis=-1)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units}


# %%
assert passes(check_layer, PooledParts(4), lambda layer, h, m: layer([h, -h, h], mask=[m] * 3))

# %% [markdown]
# An *estimator*, such as `LCRRot`, is a scikit-learn class around a Keras model. It reads raw text,
# finds the word vectors, trains the model and saves it. A subclass inherits all of that, and
# changes the Keras model by overriding `build_model`. That method is given the size of each input,
# as in `{"vectors": 300}`, and the number of classes. `lcr_rot_model` builds the paper's model, and
# its `attention` argument replaces one layer.
#
# A class attribute with a type annotation becomes a new setting. The constructor accepts it, and it
# is saved with the model.


# %% tags=["setup"]
class Mine(LCRRot):
    pooling_units: int = 16

    def build_model(self, features: Mapping[str, int], classes: int) -> keras.Model:
        attention = PooledParts(self.pooling_units)
        return lcr_rot_model(features, classes, self.settings.network, attention=attention)


# %% [markdown]
# ## Comparing models
#
# `absa_lab.compare` trains each model on a labelled file, and scores all of them on the same
# held-out rows. It repeats that for each *seed*, the number that fixes the random starting weights
# and the order of the rows. A model can be an estimator, or the name of one of the package's, such
# as `"tfidf-linear"`, a linear classifier over word counts.
#
# So that nothing is downloaded, we use the sample that a language model wrote and labelled, and
# learn the word vectors from it too. We also keep the networks tiny and train them only briefly, so
# they may score no better than a guess. For a real comparison, give your own file, leave the
# settings at their defaults, use several seeds, and choose an `out` folder that you keep.

# %%
scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)

small = {"units": 16, "vectors": "word2vec", "epochs": 4, "learning_rate": 0.01, "adversarial": 0}
comparison = absa_lab.compare(
    shipped("samples/targets.csv"),
    {"lcr-rot": LCRRot(**small), "mine": Mine(pooling_units=8, **small), "linear": "tfidf-linear"},
    seeds=1,
    out=folder / "comparison",
    jobs=1,  # the number of processes; by default, there is one for each core
)
print(comparison)

# %% [markdown]
# The first table has each model's scores. The second subtracts the scores of the first model, and
# gives a 95% interval for each difference. If an interval includes 0, this test cannot tell the two
# models apart. With so few test rows, the intervals are wide. `comparison.latex` has both tables
# for a paper.
#
# Each finished run is recorded in the `out` folder, so the same call does not train it again. A
# record depends on the data, the settings, the seed and your code. If you edit `PooledParts`, then
# "mine" is trained again, and the other two are not.
#
# ## Saving a model of your own
#
# A saved model is a folder of settings and weights. It holds no code, so that opening a stranger's
# model cannot run anything. Your class must therefore be in a Python file, which you name when you
# open the model. The next cell writes such a file. It makes the same kind of swap in another
# paper's model: CBSA, with the pooling of lesson 1 in place of its sparse attention.

# %%
code = """
from absa_lab.layers import AttentionPooling
from cbsa import CBSA
from cbsa.model import cbsa_model


class PooledCBSA(CBSA):
    pooling_units: int = 16

    def build_model(self, features, classes):
        attention = AttentionPooling(self.pooling_units)
        return cbsa_model(features, classes, self.settings.network, attention=attention)
"""
(folder / "mine.py").write_text(code)
(folder / "reviews.csv").write_bytes(shipped("samples/reviews-zh.csv").read_bytes())


def run(command: str, should_fail: bool = False) -> None:
    """Runs an `absa-lab` command in our folder, as you would in a terminal."""
    program = [sys.executable, "-c", "from absa_lab.cli import main; main()"]
    arguments = shlex.split(command)[1:]
    done = subprocess.run(program + arguments, cwd=folder, capture_output=True, encoding="utf-8")
    assert bool(done.returncode) == should_fail, done.stderr
    print(f"$ {command}\n{done.stderr if should_fail else done.stdout}")


# %% [markdown]
# `absa-lab train` takes `FILE.py:CLASS` in place of a model's name, and so does the `--model`
# option of `absa-lab compare`. In Python, you would call `fit` and then `save`.

# %%
run("absa-lab train mine.py:PooledCBSA reviews.csv --out model --vectors word2vec --units 16")

# %% [markdown]
# The first command below is refused, as it should be, because it does not name the code. The second
# names it with `--code`, which `evaluate` and `explain` also take. In Python, you would write
# `absa_lab.load("model", code="mine.py")`. The review says "The room is very clean".

# %%
run("absa-lab predict model --text 房间很干净", should_fail=True)
run("absa-lab predict model --text 房间很干净 --code mine.py")

# %% [markdown]
# ## Exercise
#
# Give `Switchable` a setting called `rotate`, which is True by default. When it is True, the model
# should be the paper's, and when it is False, it should be that of `Mine`. You can then put
# `Switchable(rotate=False, **small)` into the comparison above. When you have tried it, compare
# your answer with [this solution](solutions/5_speed_and_your_own_model.py).


# %% tags=["exercise"]
class Switchable(Mine):
    # Add the setting here.

    def build_model(self, features: Mapping[str, int], classes: int) -> keras.Model:
        return super().build_model(features, classes)  # change this


# %% tags=["check"]
def check_exercise(kind: type[LCRRot]) -> None:
    assert kind().get_params().get("rotate") is True, "there is no setting rotate that is True"
    for rotate, wanted in {True: "RotatoryAttention", False: "PooledParts"}.items():
        model = kind(rotate=rotate, units=4).build_model({"vectors": 8}, 3)
        found = [type(layer).__name__ for layer in model.layers]
        assert wanted in found, f"with rotate={rotate}, the model has no {wanted}"


mark_exercise(check_exercise, Switchable)
