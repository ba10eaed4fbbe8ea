"""From text to words, in English and Chinese."""

import re
import unicodedata
from functools import cache
from typing import Any

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002ffff"
LETTER = rf"(?:[^\W_{HAN}]|[\u0300-\u036f])"  # of a script that spaces its words; digits too
LANGUAGES = {"en": "English", "zh": "Chinese"}

_HAN_RUN = re.compile(f"[{HAN}]+")
_LATIN_WORD = re.compile("[a-z]+")
_OTHER_WORD = re.compile(rf"[^\W\d_a-z\u00c0-\u024f{HAN}]+")
_WORDLIKE = re.compile(r"[^\W_]")
_TOKEN = re.compile(
    rf"[{HAN}]+|[a-z]+(?=n't\b)|n't\b|'(?:s|re|ve|ll|d|m)\b|\d+(?:[.,]\d+)+|{LETTER}+|\S"
)


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


class _Folding(dict[int, str]):
    """Maps each character to one character, so that offsets stay true."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        folded = unicodedata.normalize("NFKC", character).lower()
        if unicodedata.category(character) in ("Cc", "Cf", "Cs"):  # invisible
            folded = " "
        elif _HAN_RUN.match(folded):
            folded = _simplifier().convert(folded)
        self[code] = folded if len(folded) == 1 else character
        return self[code]


_FOLDING = _Folding({ord(mark): "'" for mark in "’‘`´"} | {ord(mark): '"' for mark in "“”"})


def fold(text: str) -> str:
    """Lower case, half width and simplified characters, at the same length.

    >>> fold("ＷｉＦｉ很乾淨")
    'wifi很干净'
    """
    return text.translate(_FOLDING)


def tokenise(text: str) -> list[str]:
    """Folded words and punctuation marks. Runs of Chinese are cut into jieba's words.

    >>> tokenise("The WiFi isn't 很方便!")
    ['the', 'wifi', 'is', "n't", '很', '方便', '!']
    """
    tokens = _TOKEN.findall(fold(text))
    if text.isascii():
        return tokens
    import rjieba  # jieba's dictionary and algorithm, 20 times as fast

    words = []
    for token in tokens:
        if token >= "\u3400" and _HAN_RUN.match(token):
            words += rjieba.cut(token)
        else:
            words.append(token)
    return words


def is_word(token: str) -> bool:
    """False for punctuation and emoji."""
    return _WORDLIKE.search(token) is not None


def language_of(text: str, expected: str | None = None) -> str | None:
    """Gives "zh", "en" for any Latin script, "other", or None for a text with no letters.

    Reviews quote foreign names, so the `expected` language needs only a third of the words.

    >>> language_of("iPhone 15 Pro Max 很好"), language_of("iPhone 15 Pro Max 很好", "zh")
    ('en', 'zh')
    """
    text = fold(text[:500])
    if text.isascii():
        return "en" if _LATIN_WORD.search(text) else None
    counts = {
        "zh": sum(map(len, _HAN_RUN.findall(text))),
        "en": len(_LATIN_WORD.findall(text)),
        "other": len(_OTHER_WORD.findall(text)),
    }
    if not any(counts.values()):
        return None
    if expected and 3 * counts[expected] >= sum(counts.values()):
        return expected
    return max(counts, key=counts.__getitem__)


def han_key(text: str) -> str:
    """The first 20 Chinese characters: copies of a Chinese review often differ by small edits."""
    return "".join(_HAN_RUN.findall(text))[:20]


def text_key(text: str) -> str:
    """Equal for two copies of a review, despite case, spacing and punctuation."""
    folded = fold(text)
    return han_key(folded) if language_of(text) == "zh" else "".join(_WORDLIKE.findall(folded))
