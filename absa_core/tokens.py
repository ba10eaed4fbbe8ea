"""From a record to the words that a model reads."""

from collections.abc import Sequence
from dataclasses import dataclass

from absa_core.errors import RowError
from absa_core.records import Span
from absa_core.text import tokenise


@dataclass(slots=True)
class Tokens:
    words: list[str]
    target: Sequence[int] = ()  # the positions of the target's words
    total: int = 0  # how many words there were, if some were cut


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
        return Tokens(words, target)
    first = 0
    if spans:
        context = max(limit - len(tokenise(text[slice(*spans[0])])), 0)
        first = min(max(target[0] - context // 2, 0), len(words) - limit)
    kept = [position - first for position in target if position < first + limit]
    return Tokens(words[first : first + limit], kept, len(words))
