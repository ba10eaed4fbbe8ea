"""Each passage's raw features: from the cache, or computed once on all cores."""

import hashlib
import json
import random
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from absa_core.features.base import mean_of_rows
from absa_core.features.encoders.cache import FeatureCache
from absa_core.features.encoders.checkpoint import Checkpoint
from absa_core.features.encoders.pieces import LONGEST_WINDOW, Passage, Splitter, Window
from absa_core.features.encoders.transformer import precision, shared_transformer
from absa_core.progress import progress_bar

# It goes up whenever the same passage would get other features. Saved models keep theirs.
VERSION = 2
GROUP = 128  # passages that are read from the cache, or computed and stored, together


class Extractor:
    def __init__(
        self, checkpoint: Checkpoint, layers: tuple[int, int], version: int = VERSION
    ) -> None:
        self.version = version
        self.checkpoint, self.layers, self.dtype = checkpoint, layers, precision()
        self.splitter: Splitter | None = None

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
        self.checkpoint.fetch()
        transformer = shared_transformer(
            self.checkpoint.folder, *self.layers, self.dtype, self.version
        )
        longest = min(transformer.longest, LONGEST_WINDOW)
        self.splitter = self.splitter or Splitter(
            self.checkpoint.folder / "tokenizer.json", longest, space_before_all=self.version == 1
        )
        windows = {passage: self.splitter.windows(passage) for passage in passages}

        def compute(group: list[Passage]) -> list[tuple[Passage, np.ndarray]]:
            keys = {self._key(passage): passage for passage in group}
            found = cache.get(keys)
            wanted = {key: passage for key, passage in keys.items() if key not in found}
            states = iter(transformer.states([w.ids for p in wanted.values() for w in windows[p]]))
            new = {key: _pooled(p, windows[p], states).tobytes() for key, p in wanted.items()}
            cache.put(new)
            return [_unpacked(keys[key], value) for key, value in (found | new).items()]

        ordered = sorted(passages, key=lambda passage: len(windows[passage][0].ids))
        threads = transformer.devices.count
        size = min(GROUP, -(-len(ordered) // threads))
        groups = [ordered[start : start + size] for start in range(0, len(ordered), size)]
        # In an order of its own, a process finds what another is computing already in the cache.
        random.Random().shuffle(groups)
        pool = ThreadPoolExecutor(threads)
        try:
            with progress_bar(shown=len(passages) > GROUP) as bar:
                task = bar.add_task("encoding", total=len(passages))
                for done in pool.map(compute, groups):
                    yield from done
                    bar.advance(task, len(done))
        finally:
            pool.shutdown(cancel_futures=True)

    def _key(self, passage: Passage) -> bytes:
        parts = [self.version, self.checkpoint.revision, self.layers, self.dtype, passage]
        return hashlib.sha256(json.dumps(parts).encode()).digest()


def _rows(passage: Passage) -> int:
    return passage.words.count("\n") + 2


def _pooled(passage: Passage, windows: list[Window], states: Iterator[np.ndarray]) -> np.ndarray:
    """A word's features are the mean of its pieces' states."""
    pieces = np.concatenate([next(states)[window.places] for window in windows])
    owners = np.concatenate([window.owners for window in windows])
    ends = np.bincount(owners, minlength=_rows(passage)).cumsum()
    return mean_of_rows(pieces, np.split(np.argsort(owners), ends[:-1])).astype("<f2")


def _unpacked(passage: Passage, value: bytes) -> tuple[Passage, np.ndarray]:
    return passage, np.frombuffer(value, "<f2").reshape(_rows(passage), -1)
