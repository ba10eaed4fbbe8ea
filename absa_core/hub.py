"""Files of pretrained models, from the Hugging Face Hub or its local cache."""

import re
from pathlib import Path

from absa_core.downloads import check_reachable
from absa_core.errors import UnavailableError

# The revisions behind our recorded results. Any other model is taken from its main branch.
REVISIONS = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "FacebookAI/roberta-large": "722cf37b1afa9454edce342e7895e588b6ff1d59",
    "google-bert/bert-base-chinese": "8f23c25b06e129b6c986331a13d8d025a92cf0ea",
}
HUB_NAME = re.compile(r"[\w-]+/[\w.-]+")


def hub_file(model: str, name: str, revision: str | None = None) -> Path:
    import huggingface_hub as hub

    revision = revision or REVISIONS.get(model)
    cached = hub.try_to_load_from_cache(model, name, revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    try:
        if not hub.constants.HF_HUB_OFFLINE:
            check_reachable(hub.constants.ENDPOINT)  # the client would retry for minutes
        return Path(hub.hf_hub_download(model, name, revision=revision))
    except PermissionError as error:
        raise UnavailableError(
            f"cannot write to {error.filename}: set HF_HOME to a folder that you can write to"
        ) from None
    except Exception as error:  # the client passes on its HTTP library's many kinds
        reason = type(error).__name__
        raise UnavailableError(
            f"cannot get {name} of {model} from the hub ({reason}): check the name and the "
            "network, or copy the hub's cache (HF_HOME) from a machine that has it"
        ) from None


def revision_of(path: Path) -> str:
    """The hub's cache keeps a file under the commit that it came from."""
    return path.parent.name
