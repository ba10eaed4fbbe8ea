"""Each passage's raw features: from the cache, or computed once on all cores."""

import hashlib
import json
import random
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from absa_core.features.base import means_of_runs
from absa_core.features.encoders.cache import FeatureCache
from absa_core.features.encoders.checkpoint import Checkpoint
from absa_core.features.encoders.pieces import Passage, Window
from absa_core.progress import progress_bar
from absa_core.serving.runtime import cores, side_by_side

# It goes up whenever the same passage would get other features. Saved models keep theirs.
VERSION = 3
GROUP = 128  # passages that are read from the cache, or computed and stored, together


class Extractor:
    """`centres` are those of 8-bit products. With none, the products are in float32."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        layers: tuple[int, int],
        centres: np.ndarray | None = None,
        version: int = VERSION,
    ) -> None:
        self.checkpoint, self.layers, self.version = checkpoint, layers, version
        self.centres = b"" if centres is None else centres.astype("<f4").tobytes()
        self.setup = [
            version,
            checkpoint.revision,
            layers,
            hashlib.sha256(self.centres).hexdigest(),
        ]

    def transformer(self) -> Any:
        from absa_core.features.encoders.transformer import shared_transformer

        self.checkpoint.fetch()
        return shared_transformer(self.checkpoint.folder, *self.layers, self.version, self.centres)

    def features(self, passages: Sequence[Passage]) -> Iterator[tuple[Passage, np.ndarray]]:
        """In any order, (words + 1, features) for each passage; the last row is the blank's."""
        cache, missing = FeatureCache(), []
        for start in range(0, len(passages), GROUP):
            keys = {self._key(passage): passage for passage in passages[start : start + GROUP]}
            found = cache.get(keys)
            missing += [passage for key, passage in keys.items() if key not in found]
            yield from (_unpacked(keys[key], value) for key, value in found.items())
        if missing:
            yield from self._computed(missing, cache)

    def _computed(
        self, passages: list[Passage], cache: FeatureCache
    ) -> Iterator[tuple[Passage, np.ndarray]]:
        transformer = self.transformer()
        windows = {passage: transformer.splitter.windows(passage) for passage in passages}

        def compute(group: list[Passage]) -> list[tuple[Passage, np.ndarray]]:
            keys = {self._key(passage): passage for passage in group}
            found = cache.get(keys)
            wanted = {key: passage for key, passage in keys.items() if key not in found}
            states = iter(transformer.states([w.ids for p in wanted.values() for w in windows[p]]))
            new = {key: _pooled(p, windows[p], states).tobytes() for key, p in wanted.items()}
            cache.put(new)
            return [_unpacked(keys[key], value) for key, value in (found | new).items()]

        ordered = sorted(passages, key=lambda passage: len(windows[passage][0].ids))
        size = min(GROUP, -(-len(ordered) // (4 * cores())))  # so that the cores end together
        groups = [ordered[start : start + size] for start in range(0, len(ordered), size)]
        # In an order of its own, a process finds what another is computing already in the cache.
        random.Random().shuffle(groups)
        with progress_bar(shown=len(passages) > GROUP) as bar:
            task = bar.add_task("encoding", total=len(passages))
            for done in side_by_side(compute, groups):
                yield from done
                bar.advance(task, len(done))

    def _key(self, passage: Passage) -> bytes:
        return hashlib.sha256(json.dumps([self.setup, passage]).encode()).digest()


def _rows(passage: Passage) -> int:
    return passage.words.count("\n") + 2


def _pooled(passage: Passage, windows: list[Window], states: Iterator[np.ndarray]) -> np.ndarray:
    """A word's features are the mean of its pieces' states."""
    pieces = np.concatenate([next(states)[window.places] for window in windows])
    owners = np.concatenate([window.owners for window in windows])
    counts = np.bincount(owners, minlength=_rows(passage))
    return means_of_runs(pieces[np.argsort(owners, kind="stable")], counts).astype("<f2")


def _unpacked(passage: Passage, value: bytes) -> tuple[Passage, np.ndarray]:
    return passage, np.frombuffer(value, "<f2").reshape(_rows(passage), -1)
