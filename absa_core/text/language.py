"""Whether a text is English, Chinese or neither."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from absa_core.errors import InputError
from absa_core.storage.files import cached_bytes
from absa_core.text.plain import plain
from absa_core.text.words import HAN, HAN_RUN, fold

LANGUAGES = {"en": "English", "zh": "Chinese"}

_LATIN_WORD = re.compile("[a-z\u00c0-\u024f]+")
_OTHER_WORD = re.compile(rf"[^\W\d_a-z\u00c0-\u024f{HAN}]+")
_KANA = re.compile("[\u3041-\u306d\u306f-\u3096\u30a1-\u30fa]")  # without の, which Chinese borrows
# Any of these settles it, so that the identifier, which is slow to load, is seldom needed.
_ENGLISH = re.compile(
    r"\b(?:the|and|it|this|that|with|very|not|but|you|they|were|have|would|from|there|what|which"
    r"|good|great|nice|lovely|love|awful|poor|rude|best|worst|really|delicious"
    r"|amazing|tasty|fresh|friendly|wonderful|disappointing|overpriced|bland|cold|slow)\b|n't\b"
)
_LATIN_LANGUAGES = "en ca cs da de es fi fr hr hu id it nl no pl pt ro sv tl tr vi"
# How much likelier than English, in nats, another language must be. A dish's name is not enough.
_MARGIN = 12
_MODEL_PARTS = ("nb_ptc", "nb_pc", "tk_nextmove", "tk_output", "tk_row")


def language_of(text: str, expected: str | None = None) -> str | None:
    """Gives "en", "zh", "other", or None for a text with no letters.

    Reviews quote foreign names, so the `expected` language needs only a third of the words.

    >>> language_of("iPhone 15 Pro Max 很好"), language_of("iPhone 15 Pro Max 很好", "zh")
    ('en', 'zh')
    """
    text = plain(text).text.lstrip()[:500]
    script = script_of(text, expected)
    return "other" if script == "en" and not _could_be_english(text) else script


def main_language(texts: Sequence[str]) -> str:
    counts = Counter(map(language_of, texts[:: max(len(texts) // 500, 1)]))
    if counts["other"] > counts["zh"] + counts["en"]:
        raise InputError("the texts are neither English nor Chinese")
    return "zh" if counts["zh"] > counts["en"] else "en"


def script_of(text: str, expected: str | None) -> str | None:
    """As `language_of`, but any Latin letters count as English."""
    text = fold(text[:500])
    if text.isascii():
        return "en" if _LATIN_WORD.search(text) else None
    han, kana = sum(map(len, HAN_RUN.findall(text))), len(_KANA.findall(text))
    counts = {"zh": han, "en": len(_LATIN_WORD.findall(text))}
    counts["other"] = len(_OTHER_WORD.findall(text))
    if 4 * kana >= han > 0:  # Japanese
        counts |= {"zh": 0, "other": counts["other"] + han}
    if not any(counts.values()):
        return None
    if expected and 3 * counts[expected] >= sum(counts.values()):
        return expected
    return max(counts, key=counts.__getitem__)


def _could_be_english(text: str) -> bool:
    if _ENGLISH.search(text := fold(text)):
        return True
    scores = dict(_identifier().rank(" ".join(_LATIN_WORD.findall(text))))
    return max(scores.values()) - scores["en"] < _MARGIN


@cache
def _identifier() -> Any:
    """py3langid's model is slow to unpack, so the part for our languages is kept unpacked."""
    import numpy as np
    import py3langid
    from py3langid.langid import MODEL_FILE, LanguageIdentifier
    from safetensors.numpy import load, save

    def unpacked() -> bytes:
        whole = LanguageIdentifier.from_model_file(MODEL_FILE)
        whole.set_languages(_LATIN_LANGUAGES.split())
        arrays = {name: np.ascontiguousarray(getattr(whole, name)) for name in _MODEL_PARTS}
        return save(arrays | {"names": np.array(whole.nb_classes, "S2").view(np.uint8)})

    parts = load(cached_bytes(f"languages-{py3langid.__version__}", unpacked))
    weights, priors, *tables = (parts[name] for name in _MODEL_PARTS)
    moves, outputs, rows = (table.data for table in tables)
    names = parts["names"].view("S2").astype(str).tolist()
    return LanguageIdentifier(weights, priors, names, moves, outputs, tk_row=rows)
