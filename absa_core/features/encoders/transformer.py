"""Runs a frozen encoder on windows of word pieces."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import batched
from pathlib import Path

import numpy as np

from absa_core.errors import InputError
from absa_core.features.encoders.eight_bit import EightBitProduct, input_means
from absa_core.features.encoders.graph import Graph, add_encoder, float_product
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
    """

    def __init__(self, folder: Path, first: int, last: int, version: int, centres: bytes) -> None:
        with _loading(folder):
            weights, g = EncoderWeights(folder, version), Graph()
            means = np.frombuffer(centres, "<f4").reshape(-1, weights.positions.shape[1])
            product = EightBitProduct(means) if centres else float_product
            states = add_encoder(g, weights, last, product)
            self.session = g.session([g.op("Mean", *states[first - 1 :])])
        self.splitter = _splitter(folder, weights, version)

    def states(self, windows: Sequence[list[int]]) -> list[np.ndarray]:
        """(length, features) for each window."""
        by_length = defaultdict(list)
        for index, ids in enumerate(windows):
            by_length[len(ids)].append(index)
        states: dict[int, np.ndarray] = {}
        for length, indices in by_length.items():
            for batch in batched(indices, max(PIECES_IN_A_BATCH // length, 1), strict=False):
                pieces = np.array([windows[index] for index in batch], np.int64)
                inputs = {"pieces": pieces, "positions": np.arange(length)}
                states.update(zip(batch, self.session.run(None, inputs)[0], strict=True))
        return [states[index] for index in range(len(windows))]


shared_transformer = lru_cache(maxsize=1)(Transformer)


def measure_centres(folder: Path, layers: int, version: int, language: str) -> np.ndarray:
    with _loading(folder):
        weights = EncoderWeights(folder, version)
        splitter = _splitter(folder, weights, version)
        text = splitter.pieces(" " + SAMPLES[language])[: splitter.longest - 2]
        return input_means(weights, layers, [splitter.start, *text, splitter.end])


def _splitter(folder: Path, weights: EncoderWeights, version: int) -> Splitter:
    longest = min(len(weights.positions), LONGEST_WINDOW)
    return Splitter(folder / "tokenizer.json", longest, space_before_all=version == 1)


@contextmanager
def _loading(folder: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # safetensors and ONNX Runtime have kinds of their own
        raise InputError(f"{folder}: the encoder cannot be loaded ({error})"[:400]) from None
