"""The stretches of a review that can be understood by themselves: mostly, its sentences."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

from absa_core.text.plain import plain
from absa_core.text.words import HAN, WORDLIKE, Span

_SHORTENED = "dr mr mrs ms st ave vs e.g i.e a.m p.m approx incl oz lb lbs ft"
_AFTER_NO_SHORT_FORM = "".join(rf"(?<!\b(?i:{re.escape(word)})\.)" for word in _SHORTENED.split())
_BREAK = re.compile(
    rf"""[\r\n]\s*
    |[.!](?<!\.\.)(?<!\.\ \.)(?<!\b[A-Z]\.){_AFTER_NO_SHORT_FORM}
        (?:["'”’)]*\s+|(?<=[a-z]{{2}}.)(?=[A-Z][a-z' ])|(?=[{HAN}]))
    |[。！]+[”’）]*\s*
    |(?P<question>[?？])(?:\s+|(?=[A-Z{HAN}]))""",
    re.VERBOSE,
)
_DEGREES = "absolutely|just|not|pretty|quite|really|simply|so|too|totally|very|way"
_UNFINISHED = re.compile(  # a line that was wrapped, or that heads the next
    r"(?:[:,：，、]|\b(?:a|an|the|and|but|or|of|to|with|not|very|is|are|was|were))\s*\Z"
    r"|[^\r\n]{50}[a-z] ?\r?\n\Z"
)
_GOES_ON = re.compile(
    rf"\W*(?:(?:it|its|they|he|she|(?:this|that|these|those)(?:'s| is| was| are| were))\b|[它他她]"
    rf"|(?:(?:(?:{_DEGREES}) )*[^\W{HAN}]+[^\w?？]*)?$"  # such as "Just awful."
    r"|(?:best|worst) (?:thing )?(?:i|we|ever)\b)",
    re.IGNORECASE,
)
_LONGEST_ASIDE = 25  # characters


@lru_cache(maxsize=64)
def sentence_edges(text: str) -> tuple[int, ...]:
    """Where each sentence of a plain text starts, and then where the text ends.

    A sentence stays with the one before if it starts with a pronoun, is a bare verdict, or answers
    a short question, since it would leave its target behind.

    >>> sentence_edges("Dr. Li came. He was kind.Lunch? Too cold\\n很好。不错。")
    (0, 25, 41, 44, 47)
    """
    breaks = list(_BREAK.finditer(text))
    edges = [0]
    for found, end in zip(breaks, [*map(re.Match.end, breaks[1:]), len(text)], strict=False):
        start = found.end()
        answers = found["question"] and start - edges[-1] <= _LONGEST_ASIDE
        has_words = WORDLIKE.search(text, edges[-1], start)
        wraps = found[0][0] in "\r\n" and _wraps(text, start)
        if has_words and not (answers or wraps) and not _GOES_ON.match(text, start, end):
            edges.append(start)
    return (*edges, len(text))


def _wraps(text: str, start: int) -> bool:
    """Whether the line that begins at `start` goes on with the last."""
    end = _UNFINISHED.search(text, max(start - 60, 0), start)
    return bool(end and (len(end[0]) < 50 or text[start : start + 1].islower()))


def sentences(text: str) -> list[Span]:
    return list(pairwise(sentence_edges(text)))


def sentences_at(text: str, spans: Iterable[Span]) -> list[Span]:
    """For each span, the sentences that it touches."""
    edges = sentence_edges(text)
    return [
        (edges[bisect_right(edges, start) - 1], edges[bisect_right(edges, end - 1)])
        for start, end in spans
    ]


def are_single_sentences(texts: Sequence[str]) -> bool:
    """Whether at least four texts in five are one sentence."""
    return 5 * sum(len(sentences(plain(text).text)) == 1 for text in texts) >= 4 * len(texts)
