"""Topics, each with the terms that name it: from a user's file, or grouped from found targets."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from absa_core.errors import InputError
from absa_core.readers import open_table
from absa_core.readers.table import Row, Table, column_key
from absa_core.text import Span, fold
from absa_core.text.plain import plain
from absa_core.text.targets import find, target_key
from absa_lab.analysis.phrases import Key, key_of, spellings, widening

MAX_TERMS = 10_000
COLUMNS, BY_MODEL = ["topic", "synonyms", "found_by"], "model"
_BETWEEN_TERMS = re.compile(r"[;,|；，、\n]")


class Topic(NamedTuple):
    name: str
    synonyms: list[str]
    searched: bool = True  # whether its terms are looked for, or only sort what a tagger finds

    @property
    def terms(self) -> list[str]:
        return [self.name, *self.synonyms]

    @property
    def cells(self) -> list[str]:
        return [self.name, "; ".join(self.synonyms), "" if self.searched else BY_MODEL]


class Topics:
    def __init__(self, topics: Iterable[Topic]) -> None:
        self.all = list(topics)
        # A topic's own name goes first, so that a row of its own takes a term out of another's.
        terms = [(term, topic) for topic in self.all for term in topic.synonyms][::-1]
        terms += [(topic.name, topic) for topic in reversed(self.all)]
        self._by_key = {key_of(term): topic.name for term, topic in terms}
        self._listed = {target_key(term): term for term, _ in terms}

    @classmethod
    def read(cls, path: Path) -> Self:
        """One term a line, or a sheet with the `COLUMNS`, of which only the first is needed."""
        with open_table(path, "topic") as table:
            topics = _topics_in(table)
        if not 0 < sum(len(topic.terms) for topic in topics) <= MAX_TERMS:
            raise InputError(f"{path}: expected 1 to {MAX_TERMS:,} terms, one topic on each line")
        return cls(topics)

    @property
    def has_synonyms(self) -> bool:
        return any(topic.synonyms for topic in self.all)

    def topic_of(self, target: str) -> str:
        """Its topic's name, or "" if it has none."""
        known = (self._by_key[key] for key in widening(key_of(target)) if key in self._by_key)
        return next(known, "") or self._topic_by_spelling.get(target_key(target), "")

    def as_listed(self, mention: str) -> str:
        return self._listed.get(target_key(mention), mention)

    def unmatched(self, targets: Iterable[str]) -> list[str]:
        """The terms that none of these targets is, or is a case of."""
        targets = set(targets)
        keys: set[Key] = {key for target in targets for key in widening(key_of(target))}
        seen = set(map(target_key, targets))

        def is_missing(term: str) -> bool:
            return key_of(term) not in keys and seen.isdisjoint(map(target_key, spellings(term)))

        # A topic's name need not be a word of the reviews, if a synonym is.
        return [
            term
            for topic in self.all
            for term in (topic.terms if all(map(is_missing, topic.terms)) else topic.synonyms)
            if is_missing(term)
        ]

    def find(self, text: str) -> list[Span]:
        """Each mention of a term, in the order of the text."""
        folded, taken = fold(plain(text).text), bytearray(len(text))
        found = []
        for first_word, term in self._wanted:
            for start, end in find(text, term) if first_word in folded else ():
                if not any(taken[start:end]):
                    taken[start:end] = b"\1" * (end - start)
                    found.append((start, end))
        return sorted(found)

    @cached_property
    def _topic_by_spelling(self) -> dict[str, str]:
        return {target_key(form): name for form, name in reversed(self._forms)}

    @cached_property
    def _forms(self) -> list[tuple[str, str]]:
        return [(form, t.name) for t in self.all for term in t.terms for form in spellings(term)]

    @cached_property
    def _wanted(self) -> list[tuple[str, str]]:
        """Longest first, so that "battery life" is not also found as "battery"."""
        forms = sorted({form for form, _ in self._forms}, key=lambda form: (-len(form), form))
        return [((fold(plain(form).text).split() or [""])[0], form) for form in forms]


def _topics_in(table: Table) -> list[Topic]:
    keys, rows = [column_key(name) for name in table.columns], list(table.rows)
    names = next((keys.index(name) for name in ("topic", "target") if name in keys), None)
    if names is None:  # no header
        names, rows = 0, [Row(1, table.columns), *rows]
    elif table.unit == "line" and rows and column_key(rows[0].cells[0]) == "target":
        del rows[0]
    topics: dict[str, Topic] = {}
    for row in rows:
        if row.problem:
            raise table.error(row, f"{row.problem}. Part synonyms by semicolons, in one cell")
        cells = dict(zip(keys, row.cells, strict=False))
        name, by_model = row.cells[names].strip(), column_key(cells.get("found_by", "")) == BY_MODEL
        synonyms = list(
            filter(None, map(str.strip, _BETWEEN_TERMS.split(cells.get("synonyms", ""))))
        )
        if synonyms and not name:
            raise table.error(row, "there are synonyms, but the topic is blank")
        if name:  # rows of one name are one topic
            topic = topics.setdefault(column_key(name), Topic(name, [], not by_model))
            topic.synonyms.extend(synonyms)
    return list(topics.values())
