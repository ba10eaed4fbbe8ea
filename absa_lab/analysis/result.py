"""An analysis as plain tables. The page, the workbook and the JSON all show these."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from absa_core.errors import listed
from absa_core.storage.drafts import atomic, write_text
from absa_lab.analysis import counting
from absa_lab.analysis.counting import ANY_TOPIC, SIDES, Line
from absa_lab.analysis.findings import Findings, Mention
from absa_lab.analysis.groups import groups_of
from absa_lab.analysis.topics import COLUMNS, Topics
from absa_lab.commands.writers import claimed_output, write_rows, write_sheets

SUFFIXES = (".html", ".htm", ".xlsx", ".json")
TOPICS_BY_GROUP = 30


class Analysis:
    """What `analyse` found. Each table is a list of dicts, which `pandas.DataFrame` takes.

    Attributes:
        topics: how many reviews praise each topic and complain about it, the commonest first.
        quotes: a few examples of each, with their row numbers.
        groups: the commonest topics within each group of the `by` columns.
        rows: what became of the file's rows; the counts add up.
        set_aside: the filler and the unreadable rows, with their numbers.
        overall: the reviews that praise anything, and those that complain about anything.
        notes: sentences on the model's errors, and on listed terms that matched nothing.
    """

    def __init__(
        self, found: Findings, topics: Topics, about: dict[str, str], notes: list[str]
    ) -> None:
        self.about, self.notes, self._found, self._topics = about, notes, found, topics
        self._topic_of = cache(topics.topic_of)
        names = [self._topic_of(mention.target) for mention in found.mentions]
        reviews, total = counting.reviews_by_topic(found.mentions, names), len(found.rows)
        mentions: dict[str, list[Mention]] = defaultdict(list)
        for mention, name in zip(found.mentions, names, strict=True):
            mentions[name].append(mention)

        self.overall = {"reviews": total} | counting.shares(reviews[ANY_TOPIC], total)
        self.topics: list[Line] = [
            {"topic": name, "reviews": len({mention.review for mention in own})}
            | counting.shares(reviews[name], total)
            | {"terms": _commonest(own)}
            for name, own in mentions.items()
            if name
        ]
        self.topics.sort(key=lambda line: (-sum(line[side] for side in SIDES), line["topic"]))
        self.quotes = [
            self._line(mention)
            for line in self.topics
            for label in SIDES.values()
            for mention in counting.quotes(mentions[line["topic"]], label)
        ]
        leading = [ANY_TOPIC, *(line["topic"] for line in self.topics[:TOPICS_BY_GROUP])]
        self.groups = [
            line
            for column, values in found.groups.items()
            for line in counting.by_group(
                column, groups_of(values), {t: reviews[t] for t in leading}
            )
        ]
        self.rows = [{"what": what, "rows": n} for what, n in counting.row_counts(found).items()]
        self.set_aside = [
            {"why": why or text, "text": text * bool(why), "rows": len(rows), "where": listed(rows)}
            for why, kind in (("filler", found.filler), ("", found.unread))
            for text, rows in sorted(kind.items(), key=lambda item: -len(item[1]))
        ]
        if others := [mention for mention in mentions[""] if mention.target]:
            self.notes.append(
                f"{len(others):,} mentions are in no topic, and count only in the totals: "
                f"{_commonest(others)}."
            )

    @property
    def mentions(self) -> list[Line]:
        """Every mention. One with no target is the sentiment of a review that names none."""
        return list(self._mention_lines())

    def _mention_lines(self) -> Iterator[Line]:
        for mention in self._found.mentions:
            cells = {f"by_{c}": values[mention.review] for c, values in self._found.groups.items()}
            yield self._line(mention) | cells

    def _line(self, mention: Mention) -> Line:
        before, target, after = mention.quote
        return {
            "row": self._found.rows[mention.review],
            "topic": self._topic_of(mention.target),
            "label": mention.label,
            "confidence": mention.confidence,
            "before": before,
            "target": target,
            "after": after,
            "start": mention.start,
            "end": mention.end,
        }

    def save(self, path: str | PathLike[str], overwrite: bool = False) -> None:
        """Writes a page, a workbook or JSON, as the name ends in .html, .xlsx or .json."""
        with claimed_output(path := Path(path), overwrite, SUFFIXES, []):
            if path.suffix.lower() == ".xlsx":
                notes = [*self.about.values(), *self.notes]
                more: dict[str, Any] = {
                    "overall": [self.overall],
                    "notes": [{"note": note} for note in notes],
                }
                write_sheets(path, self._tables() | more | {"mentions": self._mention_lines()})
            elif path.suffix.lower() == ".json":
                whole: dict[str, Any] = self.about | {"notes": self.notes, "overall": self.overall}
                with atomic(path) as draft, draft.open("w", encoding="utf-8") as file:
                    whole |= self._tables() | {"mentions": self.mentions}
                    json.dump(whole, file, ensure_ascii=False, indent=1)
            else:
                from absa_lab.analysis.page import page

                write_text(path, page(self))

    def save_topics(self, path: str | PathLike[str], overwrite: bool = False) -> None:
        """Writes the topics as a .csv or .xlsx file, to edit and give back as `topics`."""
        with claimed_output(path := Path(path), overwrite, (".csv", ".xlsx"), []):
            write_rows(path, COLUMNS, (topic.cells for topic in self._topics.all))

    def _tables(self) -> dict[str, Any]:
        names = ("topics", "quotes", "groups", "rows", "set_aside")
        return {name: getattr(self, name) for name in names}


def _commonest(mentions: list[Mention]) -> str:
    counts = Counter(" ".join(mention.quote[1].lower().split()) for mention in mentions)
    return ", ".join(term for term, _ in counts.most_common(8)) + ", …" * (len(counts) > 8)
