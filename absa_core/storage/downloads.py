"""Finds a corpus file, or downloads it. A file that fails its checksum is never used."""

import hashlib
import os
import tarfile
import zipfile
import zlib
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from absa_core.errors import UnavailableError, root_cause
from absa_core.storage.drafts import atomic
from absa_core.storage.files import cache_folder, file_checksum, read_json, shipped, writable_cache

TIMEOUT = 30  # seconds without an answer
BY_HAND = "Save"  # starts each line of an error that says which file to put where
_unreachable: dict[str, str] = {}  # hosts that are not waited for a second time, and why


@cache
def manifest() -> dict[str, Any]:
    return read_json(shipped("corpora.json"))


def corpus_file(corpus: str, name: str) -> Path:
    """Looks in ABSA_LAB_DATA, then in the cache, then downloads into the cache."""
    entry = next(entry for entry in manifest()[corpus]["files"] if entry["file"] == name)
    folders = [Path(folder) for folder in [os.environ.get("ABSA_LAB_DATA")] if folder]
    places = [folder / corpus / name for folder in [*folders, cache_folder()]]
    damaged = ""
    for path in filter(Path.is_file, places):
        if _is_intact(path, entry):
            return path
        damaged += f"{path} fails its checksum\n"
    host = urlsplit(entry["url"]).netloc
    if not (cause := _unreachable.get(host)):
        import requests

        try:
            _download(entry, writable_cache(corpus) / name)
            return places[-1]
        except OSError as error:  # as all of requests' errors are
            cause = root_cause(error)
            if isinstance(error, requests.ConnectionError):
                _unreachable[host] = cause
    raise UnavailableError(
        f"{damaged}corpora cannot be downloaded ({cause})\n{BY_HAND} {entry['url']} as {places[0]}"
    )


class ChecksumError(OSError):
    """A download is not the file that the manifest describes."""


def _download(entry: dict[str, Any], path: Path) -> None:
    import pooch

    with atomic(path) as draft:
        pooch.HTTPDownloader(timeout=TIMEOUT)(entry["url"], str(draft), None)
        if not _is_intact(draft, entry):
            raise ChecksumError


def _is_intact(path: Path, entry: dict[str, Any]) -> bool:
    if "sha256" in entry:
        return file_checksum(path) == entry["sha256"]
    # An archive that is built on request, or packed in several ways, is pinned by its content.
    digest = hashlib.sha256()
    try:
        for name, content in _pinned_members(path, entry):
            for part in (name.encode(), b"\0", content, b"\0"):
                digest.update(part)
    except tarfile.TarError, zipfile.BadZipFile, EOFError, OSError, zlib.error:
        return False
    return digest.hexdigest() == entry["content_sha256"]


def _pinned_members(path: Path, entry: dict[str, Any]) -> list[tuple[str, bytes]]:
    if "members" not in entry:
        return archive_members(path, entry["folder"])
    with zipfile.ZipFile(path) as archive:
        folder = zipfile.Path(archive, entry["folder"] + "/")
        return [(f"{folder.name}/{n}", (folder / n).read_bytes()) for n in entry["members"]]


def archive_members(path: Path, folder: str) -> list[tuple[str, bytes]]:
    """The files under `folder`, sorted by their last two path parts. Nothing is extracted."""
    members = []
    with tarfile.open(path, "r|gz") as archive:
        for member in archive:
            if member.isfile() and f"/{folder}/" in member.name:
                content = archive.extractfile(member)
                assert content is not None
                members.append(("/".join(member.name.split("/")[-2:]), content.read()))
    return sorted(members)


def corpus_checksums(corpus: str) -> dict[str, str]:
    files = manifest()[corpus]["files"]
    return {f["file"]: f.get("sha256") or f["content_sha256"] for f in files}


def require_corpus(corpus: str) -> None:
    """Fetches all of a corpus's files, or raises one error that names each missing one."""
    missing = []
    for entry in manifest()[corpus]["files"]:
        try:
            corpus_file(corpus, entry["file"])
        except UnavailableError as error:
            missing += str(error).splitlines()
    if missing:
        raise UnavailableError("\n".join(dict.fromkeys(missing)))
