"""When two reviews count as the same one."""

from absa_core.text.plain import plain
from absa_core.text.words import HAN_RUN, WORDLIKE, fold


def text_key(text: str) -> str:
    """Equal for two copies of a review, despite case, spacing, punctuation and markup."""
    return "".join(WORDLIKE.findall(plain(text).folded))


def han_key(text: str) -> str:
    """The first 20 Chinese characters: the hotel corpora copy each other with small edits."""
    return "".join(HAN_RUN.findall(fold(text)))[:20]
