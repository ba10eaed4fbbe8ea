"""Counts reviews by topic and by group, with the uncertainty of each share."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from absa_lab.analysis.findings import COMPLAINT, PRAISE, Findings, Mention

type Line = dict[str, Any]  # of a table, by column
type Reviews = dict[str, dict[str, set[int]]]  # by topic, and then by label

SIDES = {"praise": PRAISE, "complaints": COMPLAINT}
ANY_TOPIC = "(anything)"
FALSE_DISCOVERIES = 0.05  # the share of the differences named that may be chance
QUOTES, READABLE = 3, range(15, 200)


def reviews_by_topic(mentions: Sequence[Mention], topics: Sequence[str]) -> Reviews:
    """A review counts once for a topic and label, however often it says so."""
    reviews: Reviews = defaultdict(lambda: defaultdict(set))
    for mention, topic in zip(mentions, topics, strict=True):
        for name in filter(None, (ANY_TOPIC, topic)):
            reviews[name][mention.label].add(mention.review)
    return reviews


def shares(by_label: dict[str, set[int]], total: int, among: set[int] | None = None) -> Line:
    line: Line = {}
    for side, label in SIDES.items():
        count = len(by_label[label] if among is None else by_label[label] & among)
        low, high = wilson(count, total)
        figures = {"share": count / total, "low": low, "high": high}
        line |= {side: count} | {f"{side}_{name}": round(x, 4) for name, x in figures.items()}
    return line


def wilson(count: int, total: int, z: float = 1.959964) -> tuple[float, float]:
    """The 95% interval of a share (Wilson 1927), which holds for small counts too.

    >>> [round(edge, 3) for edge in wilson(1, 10)]
    [0.018, 0.404]
    """
    middle = (count + z * z / 2) / (total + z * z)
    half = z * math.sqrt(count * (total - count) / total + z * z / 4) / (total + z * z)
    return max(middle - half, 0.0), min(middle + half, 1.0)


def quotes(mentions: Sequence[Mention], label: str) -> list[Mention]:
    """The surest that are of a readable length, each from another review and in other words."""

    def rank(mention: Mention) -> tuple[bool, float]:
        return len("".join(mention.quote)) not in READABLE, -mention.confidence

    chosen: list[Mention] = []
    for new in sorted((m for m in mentions if m.label == label), key=rank):
        if all(new.review != old.review and new.quote != old.quote for old in chosen):
            chosen.append(new)
        if len(chosen) == QUOTES:
            break
    return chosen


def by_group(column: str, groups: dict[str, set[int]], reviews: Reviews) -> list[Line]:
    """Each topic's shares in each group, and whether they differ from those of all other groups."""
    total = sum(map(len, groups.values()))
    lines: list[Line] = [
        {"column": column, "group": group, "group_reviews": len(own), "topic": topic}
        | shares(by_label, len(own), own)
        for group, own in groups.items()
        for topic, by_label in reviews.items()
    ]
    tests = [(line, side) for line in lines for side in SIDES]
    counts = [
        (line[side], total, len(reviews[line["topic"]][SIDES[side]]), line["group_reviews"])
        for line, side in tests
    ]
    for (line, side), (own, _, everywhere, size), is_real in zip(
        tests, counts, _are_real(counts), strict=True
    ):
        elsewhere = (everywhere - own) / max(total - size, 1)
        line[f"{side}_elsewhere"] = round(elsewhere, 4)
        line[f"{side}_differ"] = ("more" if own / size > elsewhere else "fewer") * is_real
    return lines


def _are_real(counts: list[tuple[int, int, int, int]]) -> Iterator[bool]:
    """By Fisher's exact test, corrected for the number of tests (Benjamini and Hochberg 1995)."""
    import numpy as np
    from scipy.stats import false_discovery_control, hypergeom

    own, *sizes = np.reshape(counts, (-1, 4)).T
    p = np.clip(2 * np.minimum(hypergeom.cdf(own, *sizes), hypergeom.sf(own - 1, *sizes)), 0, 1)
    return map(bool, false_discovery_control(p) < FALSE_DISCOVERIES)


def row_counts(found: Findings) -> dict[str, int]:
    """What became of the rows. These add up to all that were read."""
    named = len({mention.review for mention in found.mentions if mention.target})
    whole = Counter(mention.label for mention in found.mentions if not mention.target)
    counts = {"name a target": named}
    counts |= {f"name no target, and are {label} as a whole": n for label, n in whole.most_common()}
    counts["name no target"] = len(found.rows) - named - whole.total()
    counts["are filler, and were set aside"] = sum(map(len, found.filler.values()))
    counts |= {f"could not be read ({cause})": len(rows) for cause, rows in found.unread.items()}
    return {what: count for what, count in counts.items() if count}
