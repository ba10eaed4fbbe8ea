"""The paper's first step: words without punctuation and empty frequent words."""

from functools import cache, lru_cache

from absa_core.storage.files import shipped
from absa_core.text import is_word, tokenise


@cache
def stop_words() -> frozenset[str]:
    lines = shipped("stopwords-zh.txt").read_text("utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


@lru_cache(maxsize=1 << 17)
def _is_kept(token: str) -> bool:
    return is_word(token) and token not in stop_words()


def clean(text: str) -> list[str]:
    """
    >>> clean("我们的房间很好，但是不满意！")
    ['房间', '很', '好', '但是', '不', '满意']
    """
    return list(filter(_is_kept, tokenise(text)))
