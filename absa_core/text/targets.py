"""Finds a target in a review."""

import re

from absa_core.text.plain import Plain, plain
from absa_core.text.words import LETTER, Span

_TWO_LETTERS = re.compile(LETTER * 2)


def target_key(target: str) -> str:
    """Equal for all the spellings that `find` takes for one."""
    return "".join(Plain(target).folded.split())


def find(text: str, target: str) -> list[Span]:
    """Where the target stands, whatever its case, width or markup, and never inside a word.

    >>> find("Steak, or TEA &amp; cake?", "tea & cake")
    [(10, 24)]
    """
    review, words = plain(text), Plain(target).folded.split()
    folded, spans = review.folded, []
    # Compiling a pattern for each target would take longer than running the model.
    start = folded.find(words[0]) if words else -1
    while start >= 0:
        end = _end_of(words, folded, start)
        if end and not _splits_word(folded, start) and not _splits_word(folded, end):
            spans.append(review.outward((start, end)))
            start = end - 1
        start = folded.find(words[0], start + 1)
    return spans


def cuts_a_word(text: str, span: Span) -> bool:
    review = plain(text)
    return any(_splits_word(review.folded, edge) for edge in review.inward(span))


def _end_of(words: list[str], text: str, position: int) -> int | None:
    """Where the words end, if they stand at `position` with any spacing."""
    for word in words:
        while text[position : position + 1].isspace():
            position += 1
        if not text.startswith(word, position):
            return None
        position += len(word)
    return position


def _splits_word(text: str, position: int) -> bool:
    return position > 0 and _TWO_LETTERS.match(text, position - 1) is not None
