"""Each passage's raw features: from the cache, or computed once on all cores."""

import hashlib
import json
import random
import threading
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from typing import Any

import numpy as np

from absa_core.features.base import means_of_runs
from absa_core.features.encoders.adapters import Adapters
from absa_core.features.encoders.cache import FeatureCache
from absa_core.features.encoders.checkpoint import Checkpoint
from absa_core.features.encoders.pieces import Passage, Window
from absa_core.progress import progress_bar
from absa_core.serving.runtime import cores, side_by_side

# It goes up whenever the same passage would get other features. Saved models keep theirs.
VERSION = 3
GROUP = 128  # passages that are read from the cache, or computed and stored, together
_LOADING = threading.Lock()


class Extractor:
    """`centres` are those of 8-bit products. With none, the products are in float32."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        layers: tuple[int, int],
        centres: np.ndarray | None = None,
        version: int = VERSION,
        adapters: Adapters | None = None,
    ) -> None:
        self.checkpoint, self.layers, self.version = checkpoint, layers, version
        self.centres = b"" if centres is None else centres.astype("<f4").tobytes()
        self.adapters, rounding = adapters, hashlib.sha256(self.centres).hexdigest()
        self.setup = [version, checkpoint.revision, layers, rounding]
        if adapters:
            self.lower_setup = [version, checkpoint.revision, adapters.frozen, rounding]
            self.setup.append(adapters.checksum)

    def windows(self, passage: Passage) -> list[Window]:
        return _transformers().splitter_of(self.checkpoint.folder, self.version).windows(passage)

    def states(self, windows: list[list[int]], cache: FeatureCache) -> list[np.ndarray]:
        """(pieces, features) for each window."""
        given = self.lower_states(windows, cache) if self.adapters else windows
        return self._transformer(*self.layers, self.adapters).states(given)

    def lower_states(self, windows: list[list[int]], cache: FeatureCache) -> list[np.ndarray]:
        """Those that the adapters' layers take. Every seed and setting shares them."""
        assert self.adapters
        keys, frozen = [_key(self.lower_setup, ids) for ids in windows], self.adapters.frozen
        found = cache.get(keys)
        if new := {key: ids for key, ids in zip(keys, windows, strict=True) if key not in found}:
            states = self._transformer(frozen, frozen).states(list(new.values()))
            made = {key: h.astype("<f2").tobytes() for key, h in zip(new, states, strict=True)}
            found |= made
            if frozen:  # the embeddings are quicker to look up than to read back
                cache.put(made)
        return [_unpacked(found[key], len(ids)) for key, ids in zip(keys, windows, strict=True)]

    def _transformer(self, first: int, last: int, adapters: Adapters | None = None) -> Any:
        shared = _transformers().adapted_layers if adapters else _transformers().frozen_layers
        with _LOADING:
            return shared(self.checkpoint.folder, first, last, self.version, self.centres, adapters)

    def features(self, passages: Sequence[Passage]) -> Iterator[tuple[Passage, np.ndarray]]:
        """In any order, (words + 1, features) for each passage; the last row is the blank's."""
        cache, missing = FeatureCache(), []
        for start in range(0, len(passages), GROUP):
            keys = {
                _key(self.setup, passage): passage for passage in passages[start : start + GROUP]
            }
            found = cache.get(keys)
            missing += [passage for key, passage in keys.items() if key not in found]
            yield from _by_passage(keys, found)
        if missing:
            yield from self._computed(missing, cache)

    def _computed(
        self, passages: list[Passage], cache: FeatureCache
    ) -> Iterator[tuple[Passage, np.ndarray]]:
        self.checkpoint.fetch()
        windows = {passage: self.windows(passage) for passage in passages}

        def compute(group: list[Passage]) -> list[tuple[Passage, np.ndarray]]:
            keys = {_key(self.setup, passage): passage for passage in group}
            found = cache.get(keys)
            wanted = {key: passage for key, passage in keys.items() if key not in found}
            states = iter(self.states([w.ids for p in wanted.values() for w in windows[p]], cache))
            new = {key: _pooled(p, windows[p], states).tobytes() for key, p in wanted.items()}
            cache.put(new)
            return _by_passage(keys, found | new)

        yield from in_groups(compute, sorted(passages, key=lambda p: len(windows[p][0].ids)))


def in_groups[Job, Result](
    work: Callable[[list[Job]], list[Result]], jobs: list[Job]
) -> Iterator[Result]:
    """The results in any order, from groups of neighbouring jobs, on all cores."""
    size = min(GROUP, -(-len(jobs) // (4 * cores())))  # so that the cores end together
    groups = [jobs[start : start + size] for start in range(0, len(jobs), size)]
    # In an order of its own, a process finds what another is computing already in the cache.
    random.Random().shuffle(groups)
    with progress_bar(shown=len(jobs) > GROUP) as bar:
        task = bar.add_task("encoding", total=len(jobs))
        for done in side_by_side(work, groups):
            yield from done
            bar.advance(task, len(done))


def _transformers() -> Any:
    """Imported late, since features from the cache need no ONNX."""
    return import_module("absa_core.features.encoders.transformer")


def _key(setup: list[Any], subject: Any) -> bytes:
    return hashlib.sha256(json.dumps([setup, subject]).encode()).digest()


def _rows(passage: Passage) -> int:
    return passage.words.count("\n") + 2


def _pooled(passage: Passage, windows: list[Window], states: Iterator[np.ndarray]) -> np.ndarray:
    """A word's features are the mean of its pieces' states."""
    pieces = np.concatenate([next(states)[window.places] for window in windows])
    owners = np.concatenate([window.owners for window in windows])
    counts = np.bincount(owners, minlength=_rows(passage))
    return means_of_runs(pieces[np.argsort(owners, kind="stable")], counts).astype("<f2")


def _by_passage(
    passages: dict[bytes, Passage], values: dict[bytes, bytes]
) -> list[tuple[Passage, np.ndarray]]:
    return [(passages[key], _unpacked(v, _rows(passages[key]))) for key, v in values.items()]


def _unpacked(value: bytes, rows: int) -> np.ndarray:
    return np.frombuffer(value, "<f2").reshape(rows, -1)
