"""Files of pretrained models, from the Hugging Face Hub or its local cache."""

import logging
import re
from pathlib import Path

from absa_core.errors import InputError, UnavailableError, root_cause

SMALL_ENCODERS = {
    "en": "sentence-transformers/all-MiniLM-L6-v2",
    "zh": "google-bert/bert-base-chinese",
}
# The revisions behind our recorded results. Any other model is taken from its main branch.
REVISIONS = {
    SMALL_ENCODERS["en"]: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    SMALL_ENCODERS["zh"]: "8f23c25b06e129b6c986331a13d8d025a92cf0ea",
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "FacebookAI/roberta-large": "722cf37b1afa9454edce342e7895e588b6ff1d59",
}
HUB_NAME = re.compile(r"[\w-]+/[\w.-]+")


def hub_file(model: str, name: str, revision: str | None = None) -> Path:
    import huggingface_hub as hub

    revision = revision or REVISIONS.get(model)
    cached = hub.try_to_load_from_cache(model, name, revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    logging.getLogger("huggingface_hub.utils._http").setLevel(logging.ERROR)  # two lines a retry
    try:
        return Path(hub.hf_hub_download(model, name, revision=revision))
    except hub.errors.RemoteEntryNotFoundError:
        raise InputError(
            f"{model} has no {name} on the hub. Choose a model that has one, or save it to a "
            "folder in that format"
        ) from None
    except hub.errors.RepositoryNotFoundError:
        raise UnavailableError(f"the hub has no model {model}, or none that you may read") from None
    except PermissionError as error:
        raise UnavailableError(
            f"cannot write to {error.filename}: set HF_HOME to a folder that you can write to"
        ) from None
    except Exception as error:  # the client passes on its HTTP library's many kinds
        raise UnavailableError(
            f"the hub at {hub.constants.ENDPOINT} did not give the model ({root_cause(error)}). "
            "Set HF_ENDPOINT to a mirror, or copy HF_HOME from a machine that has the model"
        ) from None


def revision_of(path: Path) -> str:
    """The hub's cache keeps a file under the commit that it came from."""
    return path.parent.name
