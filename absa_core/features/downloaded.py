"""Tables that are made from one download, once."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from absa_core.features.base import Source, WordTable
from absa_core.storage.downloads import corpus_checksums, corpus_file
from absa_core.storage.files import built_folder, cached_folder, checksum


def downloaded_source(
    title: str, corpus: str, version: int, make: Callable[[Path], WordTable]
) -> Source:
    """Raises an `UnavailableError` if neither the table nor its download can be had."""
    ((file, digest),) = corpus_checksums(corpus).items()
    key = checksum([version, digest])
    name = f"{corpus}-{key}"
    if not built_folder(name).exists():
        corpus_file(corpus, file)

    def build(folder: Path) -> None:
        make(corpus_file(corpus, file)).save(folder)

    load = cache(lambda: WordTable.load(cached_folder(name, build)))
    return Source(title, key, lambda _: load())
