"""Copies of training rows with clauses about other targets added, which must not move the label.

Most training sentences have one sentiment, so a model can score well and ignore the target.
"""

import random
import re
import zlib
from bisect import bisect

from absa_core.tasks.labels import label_key
from absa_core.tasks.records import Labelled, TargetedReview
from absa_core.text import tokenise
from absa_core.text.targets import find

WORDS_IN_A_CLAUSE = range(3, 9)
_BREAK = re.compile(
    r"[,.;:!?()，。；：！？]|\b(?:and|but|although|though|while)\b| -", re.IGNORECASE
)
_JOINERS = {"en": (", and ", ", but ", "."), "zh": ("，", "，但是", "。")}
_EDGES = " .!?。！？"


def with_distractors(data: Labelled, share: float, language: str) -> Labelled:
    """The new rows only. A row's text picks its clauses, so most stay the same from seed to seed,
    and an encoder finds them in its cache.
    """
    clauses = sorted(
        (zlib.crc32(clause.encode()) / 2**32, clause, record.target, label_key(label))
        for record, label in zip(data.records, data.labels, strict=True)
        if (clause := _clause(record))
    )
    same, other, stop = _JOINERS[language]
    copies = Labelled([], [])
    for record, label in zip(data.records, data.labels, strict=True):
        draw = random.Random(repr(record))
        if not clauses or draw.random() >= share:
            continue
        text, last = (
            record.text[: max(len(record.text.rstrip(_EDGES)), record.end)],
            label_key(label),
        )
        for _ in range(draw.randint(1, 3)):
            _, clause, target, said = clauses[bisect(clauses, (draw.random(),)) % len(clauses)]
            if not find(text, target) and not find(clause, record.target):
                text, last = text + (same if said == last else other) + clause, said
        if len(text) > len(record.text):
            copies.records.append(TargetedReview(text + stop, record.start, record.end))
            copies.labels.append(label)
    return copies


def _clause(record: TargetedReview) -> str:
    """The stretch around the target, if it is about as long as one short opinion."""
    left = _BREAK.split(record.text[: record.start])[-1]
    right = _BREAK.split(record.text[record.end :])[0]
    clause = (left + record.target + right).strip()
    return clause[:1].lower() + clause[1:] if len(tokenise(clause)) in WORDS_IN_A_CLAUSE else ""
