"""From text to words, in English and Chinese."""

import re
import unicodedata
from functools import cache
from typing import Any

type Span = tuple[int, int]  # where something starts and ends, in characters

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002ffff"
LETTER = rf"(?:[^\W_{HAN}]|[\u0300-\u036f])"  # of a script that spaces its words; digits too

HAN_RUN = re.compile(f"[{HAN}]+")
WORDLIKE = re.compile(r"[^\W_]")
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
        elif HAN_RUN.match(folded):
            folded = _simplifier().convert(folded)
        self[code] = folded if len(folded) == 1 else character
        return self[code]


_FOLDING = _Folding({ord(mark): "'" for mark in "’‘`´ʼ′"} | {ord(mark): '"' for mark in "“”"})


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
        if token >= "\u3400" and HAN_RUN.match(token):
            words += rjieba.cut(token)
        else:
            words.append(token)
    return words


def is_word(token: str) -> bool:
    """False for punctuation and emoji."""
    return WORDLIKE.search(token) is not None
