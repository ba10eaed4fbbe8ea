"""From a record to the words that a model reads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from absa_core.errors import RowError
from absa_core.records import Span
from absa_core.text import fold, tokenise

_VISIBLE = re.compile(r"\S")


@dataclass(slots=True)
class Tokens:
    words: list[str]
    target: Sequence[int] = ()  # the positions of the target's words
    total: int = 0  # how many words there were, if some were cut
    text: str = ""  # where the words came from, if none between them was left out
    skipped: int = 0  # how many characters the words cut from the start had

    def spans(self) -> list[Span]:
        """Where each word stands in the text.

        >>> tokens_around("Tea,  not cake", [(10, 14)], limit=3).spans()
        [(3, 4), (6, 9), (10, 14)]
        """
        # Every visible character is in exactly one word.
        places = map(re.Match.start, islice(_VISIBLE.finditer(fold(self.text)), self.skipped, None))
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


EXAMPLE = Tokens(list("abcdef"), [2, 3])  # what a model is built on; only its shape matters


def tokens_around(text: str, spans: Sequence[Span], limit: int) -> Tokens:
    """Words that break at the spans' edges; at most `limit`, centred on the first span."""
    words: list[str] = []
    target: list[int] = []
    done = 0
    for start, end in spans:
        words += tokenise(text[done:start])
        mention = tokenise(text[start:end])
        target += range(len(words), len(words) + len(mention))
        words += mention
        done = end
    words += tokenise(text[done:])
    if spans and not target:
        raise RowError("no target")
    if len(words) <= limit:
        return Tokens(words, target, text=text)
    first = 0
    if spans:
        context = max(limit - len(tokenise(text[slice(*spans[0])])), 0)
        first = min(max(target[0] - context // 2, 0), len(words) - limit)
    kept = [position - first for position in target if position < first + limit]
    skipped = sum(map(len, words[:first]))
    return Tokens(words[first : first + limit], kept, len(words), text, skipped)
