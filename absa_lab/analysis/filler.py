"""Tells a shop's filler, which stands in for a review that nobody wrote, from real reviews."""

import re
from collections import Counter
from collections.abc import Iterable
from statistics import median_low

from absa_core.text import HAN, text_key

# Whole texts, as `text_key` gives them
_KNOWN = re.compile(
    "(?:此|该)?(?:用户|买家|顾客|评价方)(?:没有|没|未|暂未|暂时没有|觉得).{0,8}(?:评价|评论|点评|好评).{0,12}"
    "|(?:系统)?(?:默认|自动)(?:好评|评价|评论)|暂无(?:评价|评论)(?:内容)?"
    "|na|null|none|no(?:written)?(?:comment|review|text|feedback)s?(?:text)?(?:provided|given|left)?"
    "|(?:the|this)(?:user|customer|guest|buyer|reviewer)(?:didnt|didnot|hasnot|leftno).{0,60}"
    "|therearenocommentsavailableforthisreview"
)
LEAST_COPIES, ENOUGH_COPIES, ENOUGH_SHARE = 3, 20, 0.02
SHORTEST = 24  # letters, where a Chinese character counts as three. "Great product" is no filler.


class Filler:
    """A text is filler if it is a known one, or is long and repeats far more than others do."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.copies = Counter(hash(key) for key in map(text_key, texts) if key)
        self.rows, usual = self.copies.total(), median_low(self.copies.values() or [1])
        by_share = min(ENOUGH_COPIES, ENOUGH_SHARE * self.rows)
        self.least = max(LEAST_COPIES * usual, by_share)  # an export may repeat all its reviews

    def __contains__(self, text: str) -> bool:
        key = text_key(text)
        if _KNOWN.fullmatch(key):
            return True
        return (
            self.copies[hash(key)] >= self.least and len(re.sub(f"[{HAN}]", "...", key)) >= SHORTEST
        )
