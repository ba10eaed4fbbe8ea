"""From a text and its target to the words that a model reads."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np

from absa_core.errors import RowError
from absa_core.text.plain import plain
from absa_core.text.sentences import sentences_at
from absa_core.text.words import Span, fold, tokenise

_VISIBLE = re.compile(r"\S")
_CHARACTERS_A_WORD = 16  # generous; text further than this from a target is never looked at


@dataclass(slots=True)
class Tokens:
    words: list[str]
    target: Sequence[int] = ()  # the positions of the target's words
    total: int = 0  # how many words there were, if some were cut
    text: str = ""  # the plain text of the words: each visible character is in exactly one
    damaged: bool = False  # whether the review has lost a character

    def spans(self) -> list[Span]:
        """Where each word stands in `text`.

        >>> tokens_around("Tea,  not cake", [(10, 14)], limit=9).spans()
        [(0, 3), (3, 4), (6, 9), (10, 14)]
        """
        places = map(re.Match.start, _VISIBLE.finditer(fold(self.text)))
        return [(p[0], p[-1] + 1) for p in (list(islice(places, len(w))) for w in self.words)]

    def as_written(self) -> list[str]:
        """Each word with its capitals, and with a space in front unless it touches the last.

        >>> tokens_around("My ＴＶ, isn’t", (), limit=9).as_written()
        [' My', ' TV', ',', ' is', "n't"]
        """
        written, last_end = [], -1
        for word, (start, end) in zip(self.words, self.spans(), strict=True):
            if (typed := self.text[start:end]) != word:
                pairs = zip(typed, word, strict=True)
                word = "".join(ours.upper() if own.isupper() else ours for own, ours in pairs)
            written.append(" " * (start != last_end) + word)
            last_end = end
        return written

    def cut(self, limit: int) -> Tokens:
        """The `limit` words nearest to a mention or, with no target, to either end."""
        if len(self.words) <= limit:
            return self
        places = np.arange(len(self.words))
        anchors = np.r_[-np.inf, self.target or [0, places[-1]], np.inf]
        after = np.searchsorted(anchors, places, side="right")
        distance = np.minimum(places - anchors[after - 1], anchors[after] - places + 0.5)
        kept = np.sort(np.argsort(distance, kind="stable")[:limit])
        text = ""
        if self.text:
            spans, runs = self.spans(), np.split(kept, np.flatnonzero(np.diff(kept) > 1) + 1)
            text = " ".join(self.text[spans[run[0]][0] : spans[run[-1]][1]] for run in runs)
        target = np.flatnonzero(np.isin(kept, self.target)).tolist()
        return Tokens([self.words[p] for p in kept], target, self.total or len(places), text)


def tokens_around(
    text: str, spans: Sequence[Span], limit: int, by_sentence: bool = False
) -> Tokens:
    """At most `limit` words, which break at the spans' edges.

    With `by_sentence`, only the sentences that hold a span are read.
    """
    review = plain(text)
    text, mentions = review.text, list(map(review.inward, spans))
    if not mentions:
        return Tokens(tokenise(text), text=text).cut(limit)
    if any(start >= end for start, end in mentions):
        raise RowError("no target")
    wanted = sentences_at(text, mentions) if by_sentence else [(0, len(text))] * len(mentions)
    reach = limit * _CHARACTERS_A_WORD
    stretches = _merged(
        (max(first, start - reach), min(last, end + reach))
        for (first, last), (start, end) in zip(wanted, mentions, strict=True)
    )
    words, target = _words_in(text, stretches, mentions)
    if not target:
        raise RowError("no target")
    wanted = _merged(wanted)
    total = 0 if stretches == wanted else sum(_count_words(text, *span) for span in wanted)
    return Tokens(words, target, total, " ".join(text[a:b] for a, b in stretches)).cut(limit)


def _words_in(text: str, stretches: list[Span], mentions: list[Span]) -> tuple[list, list[int]]:
    words: list[str] = []
    target: list[int] = []
    waiting = mentions[::-1]
    for done, last in stretches:
        while waiting and waiting[-1][0] < last:
            start, end = waiting.pop()
            words += tokenise(text[done:start])
            mention = tokenise(text[max(start, done) : end])
            target += range(len(words), len(words) + len(mention))
            words += mention
            done = end
        words += tokenise(text[done:last])
    return words, target


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in spans:
        merged.append((merged.pop()[0] if merged and start <= merged[-1][1] else start, end))
    return merged


@lru_cache(maxsize=64)
def _count_words(text: str, start: int, end: int) -> int:
    """Cached, or a long review would be cut into words again for each of its targets."""
    return len(tokenise(text[start:end]))
