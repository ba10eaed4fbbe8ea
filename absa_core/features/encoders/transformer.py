"""Runs an encoder's layers on windows of word pieces."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np

from absa_core.errors import InputError
from absa_core.features.encoders.adapters import Adapters
from absa_core.features.encoders.eight_bit import CENTRES_A_LAYER, EightBitProduct, input_means
from absa_core.features.encoders.graph import Graph, OnnxOperations, float_product
from absa_core.features.encoders.pieces import LONGEST_WINDOW, Splitter
from absa_core.features.encoders.weights import EncoderWeights

PIECES_IN_A_BATCH = 256  # their states then stay in a core's own cache
# What 8-bit products are centred on. Any ordinary text would do.
SAMPLES = {
    "en": "The soup was lovely, but our waiter was slow and rude. I bought this laptop in May for "
    "$499; the battery doesn't last 3 hours! Would you stay here again? Nice area, close to the "
    "tube, although rents are high.",
    "zh": "房间很干净，但是前台态度太差了。这台电脑是五月买的，电池用不了3个小时！"
    "你还会再来吗？位置不错，离地铁很近，就是价格有点高。",
}


class Transformer:
    """Gives the mean of the states after layers `first` to `last`, counted from 1.

    Args:
        centres: the bytes of `measure_centres`, for 8-bit products; or none, for float32.
        adapters: with these, it is only the layers that have them.
    """

    def __init__(
        self,
        folder: Path,
        first: int,
        last: int,
        version: int,
        centres: bytes,
        adapters: Adapters | None = None,
    ) -> None:
        below = adapters.frozen if adapters else 0
        with _loading(folder):
            weights, g = EncoderWeights(folder, version), Graph()
            means = np.frombuffer(centres, "<f4").reshape(-1, weights.positions.shape[1])
            own_means = means[CENTRES_A_LAYER * below :]
            product = EightBitProduct(own_means) if centres else float_product
            states = OnnxOperations(g, weights, product, adapters).states(last)
            self.session = g.session([g.op("Mean", *states[first - below :])])

    def states(self, windows: Sequence[Any]) -> list[np.ndarray]:
        """(length, features) for each window: its pieces, or with adapters its states below."""
        by_length = defaultdict(list)
        for index, window in enumerate(windows):
            by_length[len(window)].append(index)
        states: dict[int, np.ndarray] = {}
        for length, indices in by_length.items():
            for batch in batched(indices, max(PIECES_IN_A_BATCH // length, 1), strict=False):
                given = np.array([windows[index] for index in batch])
                inputs = (
                    {"pieces": given, "positions": np.arange(length)}
                    if given.ndim == 2
                    else {"states": given.astype(np.float32)}
                )
                states.update(zip(batch, self.session.run(None, inputs)[0], strict=True))
        return [states[index] for index in range(len(windows))]


# An encoder takes seconds to load and much memory, so the last one used is kept, in its two halves.
frozen_layers, adapted_layers = lru_cache(1)(Transformer), lru_cache(1)(Transformer)


@lru_cache(1)
def splitter_of(folder: Path, version: int) -> Splitter:
    with _loading(folder):
        longest = min(len(EncoderWeights(folder, version).positions), LONGEST_WINDOW)
    return Splitter(folder / "tokenizer.json", longest, space_before_all=version == 1)


def measure_centres(folder: Path, layers: int, version: int, language: str) -> np.ndarray:
    with _loading(folder):
        weights = EncoderWeights(folder, version)
        splitter = splitter_of(folder, version)
        text = splitter.pieces(" " + SAMPLES[language])[: splitter.longest - 2]
        return input_means(weights, layers, [splitter.start, *text, splitter.end])


@contextmanager
def _loading(folder: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # safetensors and ONNX Runtime have kinds of their own
        raise InputError(f"{folder}: the encoder cannot be loaded ({error})"[:400]) from None
