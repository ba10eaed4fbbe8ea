"""From the `vectors` setting to a `Source`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from absa_core.errors import InputError, UnavailableError
from absa_core.features.base import Source, WordTable, WordVectors
from absa_core.features.glove import glove_source
from absa_core.features.text_files import VERSION, convert
from absa_core.features.token_table import TokenTable
from absa_core.storage.files import cached_folder, checksum, file_checksum
from absa_core.storage.hub import HUB_NAME, SMALL_ENCODERS, hub_file, revision_of
from absa_core.text.tokens import Tokens

_FILE_SUFFIXES = {".txt", ".vec", ".zip", ".gz", ".csv", ".bin"}


def vector_source(setting: Any, language: str) -> Source:
    if isinstance(setting, Source):
        return setting
    if isinstance(setting, WordVectors):
        import joblib

        digest = joblib.hash(setting)
        return Source(type(setting).__name__, digest, lambda _: setting)
    name = os.fspath(setting)
    if name in ("auto", "static"):
        return _default_source(language)
    if name == "glove":
        if language != "en":
            raise InputError("glove has English words only; use auto")
        return glove_source()
    if name == "word2vec":
        return word2vec_source()
    path = Path(name).expanduser()
    if path.exists() or not HUB_NAME.fullmatch(name) or path.suffix in _FILE_SUFFIXES:
        return file_source(path)
    return _hub_source(name)


def word2vec_source() -> Source:
    return Source("word2vec on the training text", "word2vec-2", _word2vec, learns_from_text=True)


def _word2vec(texts: Sequence[Tokens]) -> WordTable:
    from absa_core.features.skip_gram import SkipGram

    sentences = [tokens.words for tokens in texts]
    # A few passes over a small text leave all its words with nearly the same vector.
    epochs = min(max(2_000_000 // sum(map(len, sentences)), 10), 200)
    return SkipGram(epochs=epochs, min_count=1, learning_rate=0.025).train(sentences)


def file_source(path: Path) -> Source:
    if not path.is_file():
        raise InputError(
            f"{path}: no such file. Vectors are a text file, a hub encoder (owner/name), "
            "auto, glove or word2vec"
        )
    status = path.stat()
    return _file_source(path.resolve(), status.st_size, status.st_mtime_ns)


@cache
def _file_source(path: Path, size: int, modified: int) -> Source:
    """The size and time are part of the key, so a changed file is read again."""
    digest = checksum([VERSION, file_checksum(path)])
    load = cache(lambda: WordTable.load(cached_folder(f"file-{digest}", partial(convert, path))))
    return Source(path.name, digest, lambda _: load())


@cache
def _default_source(language: str) -> Source:
    try:
        return _hub_source(SMALL_ENCODERS[language])
    except UnavailableError as error:
        return replace(word2vec_source(), stand_in=str(error))


@cache
def _hub_source(name: str) -> Source:
    tokenizer = hub_file(name, "tokenizer.json")
    weights = hub_file(name, "model.safetensors")
    load = cache(partial(TokenTable.of_encoder, tokenizer, weights))
    return Source(f"token table of {name}", revision_of(weights), lambda _: load())
