"""A review in stretches that are short enough to tag, which a classifier can read as well."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from absa_core.text.plain import plain
from absa_core.text.sentences import sentences
from absa_core.text.tokens import Tokens
from absa_core.text.words import Span, tokenise

WORDS_IN_A_PART = 64
_SENTENCE_ENDS = frozenset(".!?;。")


class Part(NamedTuple):
    tokens: Tokens
    spans: list[Span]  # each word's place in the text as typed


@lru_cache(maxsize=64)  # a review's targets come one after another
def parts_of(text: str, by_sentence: bool) -> list[Part]:
    review = plain(text)
    stretches = sentences(review.text) if by_sentence else [(0, len(review.text))]
    return [
        Part(tokens, [review.outward((start + a, start + b)) for a, b in spans])
        for start, end in stretches
        for tokens, spans in _cut(review.text[start:end])
    ]


def _cut(passage: str) -> Iterator[tuple[Tokens, list[Span]]]:
    words = tokenise(passage)
    spans, first = Tokens(words, text=passage).spans(), 0
    while first < len(words):
        stop = min(first + WORDS_IN_A_PART, len(words))
        if stop < len(words):  # at the end of a sentence, where there is one
            ends = (p for p in range(stop, first + 1, -1) if words[p - 1] in _SENTENCE_ENDS)
            stop = next(ends, stop)
        text = passage[spans[first][0] : spans[stop - 1][1]]
        yield Tokens(words[first:stop], text=text), spans[first:stop]
        first = stop


def part_with(text: str, target: Span, by_sentence: bool) -> Tokens | None:
    """The target's part, or None if the target is not some whole words of one part.

    >>> part_with("Nice tea. Dry cake.", (14, 18), by_sentence=True)
    Tokens(words=['dry', 'cake', '.'], target=[1], total=0, text='Dry cake.', damaged=False)
    """
    (start, end), parts = target, parts_of(text, by_sentence)
    index = bisect_right(parts, start, key=lambda part: part.spans[-1][1])
    if index == len(parts):
        return None
    tokens, spans = parts[index]
    inside = [place for place, (a, b) in enumerate(spans) if start <= a and b <= end]
    if not inside or (text[start : spans[inside[0]][0]] + text[spans[inside[-1]][1] : end]).strip():
        return None
    return Tokens(tokens.words, inside, text=tokens.text)
