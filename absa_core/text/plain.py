"""A review as its writer meant it, with the way back to the characters of the user's cell."""

import html
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property, lru_cache

from absa_core.text.words import HAN, Span, fold

_BLOCK_TAGS = "br|p|div|li|ul|ol|tr|td|th|table|tbody|h[1-6]|hr|blockquote|html|body"
_INLINE_TAGS = "a|b|i|u|s|em|strong|span|font|img|sub|sup|small|mark|script|style|input|o:p"
_ATTRIBUTES = r"(?:\s[^<>=]{0,40}=[^<>]{0,2000}?)?\s?/?(?:>|&gt;)"
_NEGATED = "ai|are|ca|could|did|do|does|had|has|have|is|must|need|should|was|were|wo|would"
_UNTIDY = re.compile(
    rf"""(?=[<&\\_ÂÃâð'\u00ad\u200b]|\b[a-z]|http|.[\u0300-\u036f]|\ [{HAN}])(?:  # for speed
    (?P<line>(?:<|&lt;)/?(?:{_BLOCK_TAGS}){_ATTRIBUTES}|\\r\\n|\\n|_x000D_)
    |(?P<tag>(?:<|&lt;)/?(?:{_INLINE_TAGS}){_ATTRIBUTES})
    |(?P<address>(?:https?://|\bwww\.)[!#-;=?-~]*[a-z0-9/=])
    |(?P<entity>&(?:amp;){{0,3}}(?:\#\d{{1,7}}|\#x[0-9a-f]{{1,6}}|[a-z][a-z0-9]{{1,9}});)
    |(?P<garbled>(?-i:[ÂÃâð])[\x80-\u02ff\u2013-\u2122]+)
    |(?<=[a-z])(?P<escaped>\\'|'')(?=[a-z])
    |(?<=[a-z{HAN}])(?P<invisible>[\u00ad\u200b]+)(?=[a-z{HAN}])
    |(?<=(?<![{HAN}])[{HAN}])(?P<spaced>\ )(?=[{HAN}](?![{HAN}]))  # 不 满 意
    |(?P<accented>[a-z][\u0300-\u036f]+)
    |\b(?:{_NEGATED})(?P<misplaced>['’]n)(?=t\b)
    |\b(?:(?:{_NEGATED})n(?=t\b)|i(?=m\b)|(?:i|we|you|they)(?=ve\b)|(?:you|they)(?=re\b)
        |(?:that|there|what)(?=s\b))(?P<apostrophe>))""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_REPLACEMENTS = {"line": "\n", "address": " ", "misplaced": "n'", "apostrophe": "'", "escaped": "'"}


class Plain:
    """A text without markup, web addresses and garbled characters, and with its apostrophes.

    >>> review = Plain("<p>The mac &amp; cheese wasnt hot")
    >>> review.text.strip(), review.outward((5, 17))
    ("The mac & cheese wasn't hot", (7, 23))
    """

    def __init__(self, typed: str) -> None:
        # Where each character of `text` came from
        self.starts: Sequence[int] = range(len(typed))
        self.ends: Sequence[int] = range(1, len(typed) + 1)
        self.text = typed
        if matches := list(_UNTIDY.finditer(typed)):
            self._mend(typed, matches)

    def _mend(self, typed: str, matches: list[re.Match[str]]) -> None:
        parts, starts, ends, done = [], [], [], 0
        for match in matches:
            kind = str(match.lastgroup)
            (start, end), mended = match.span(kind), _mended(kind, match[kind])
            if mended != match[kind]:
                parts += [typed[done:start], mended]
                starts += [*range(done, start), *[start] * len(mended)]
                ends += [*range(done + 1, start + 1), *[end] * len(mended)]
                done = end
        self.text = "".join(parts) + typed[done:]
        self.starts, self.ends = [*starts, *self.starts[done:]], [*ends, *self.ends[done:]]

    @cached_property
    def folded(self) -> str:
        return fold(self.text)

    def outward(self, span: Span) -> Span:
        """From a span of `text` to the typed characters."""
        return self.starts[span[0]], self.ends[span[1] - 1]

    def inward(self, span: Span) -> Span:
        """From typed characters to their span of `text`, which is empty if they were markup."""
        return bisect_right(self.ends, span[0]), bisect_left(self.starts, span[1])


plain = lru_cache(maxsize=64)(Plain)  # a review's targets come one after another


def _mended(kind: str, typed: str) -> str:
    if kind == "entity":
        return html.unescape(re.sub("amp;(?=.)", "", typed))  # it may have been escaped twice
    if kind == "garbled":  # UTF-8 that was once read as Windows-1252
        import ftfy

        return ftfy.fix_encoding(typed)
    if kind == "accented":
        return unicodedata.normalize("NFC", typed)
    return _REPLACEMENTS.get(kind, "")
