"""One kind of record for each task, and how a user's row becomes one."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

from absa_core.errors import InputError, RowError
from absa_core.text import LETTER, fold

MAX_CHARACTERS = 200_000  # in one text
_TWO_LETTERS = re.compile(LETTER * 2)

Span: TypeAlias = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Review:
    """A text with one sentiment."""

    text: str

    @classmethod
    def of(cls, text: Any) -> Self:
        return cls(_checked_text(text))


@dataclass(frozen=True, slots=True)
class TargetedReview:
    """A text, and the characters `start` to `end` of it that an opinion is about."""

    text: str
    start: int
    end: int

    @classmethod
    def of(
        cls,
        text: Any,
        target: Any = None,
        occurrence: Any = None,
        start: Any = None,
        end: Any = None,
    ) -> Self:
        """Finds the target. If it is there twice, `occurrence` (from 1) or offsets must pick one.

        >>> TargetedReview.of("The tea was cold but the iced tea was great", "tea", 2).start
        30
        """
        text = _checked_text(text)
        if not is_blank(start):
            return cls(text, *_span_at(text, target, start, end))
        spans = _mentions(text, target)
        if is_blank(occurrence):
            if len(spans) > 1:
                raise RowError(
                    f"ambiguous target: it occurs {len(spans)} times; give occurrence or start"
                )
            return cls(text, *spans[0])
        number = _whole_number(occurrence, "occurrence")
        if not 1 <= number <= len(spans):
            raise RowError(f"bad occurrence: {number} is not from 1 to {len(spans)}")
        return cls(text, *spans[number - 1])

    @classmethod
    def at(cls, text: str, spans: Iterable[Span]) -> list[Self]:
        """A record for each span."""
        return [cls(text, *span) for span in spans]

    @property
    def target(self) -> str:
        return self.text[self.start : self.end]

    @property
    def mentions(self) -> tuple[Span, ...]:
        return ((self.start, self.end),)


@dataclass(frozen=True, slots=True)
class AspectReview:
    """A text and every mention of one target. With no mention, the target is the whole text."""

    text: str
    mentions: tuple[Span, ...]

    @classmethod
    def of(
        cls,
        text: Any,
        target: Any = None,
        occurrence: Any = None,
        start: Any = None,
        end: Any = None,
    ) -> Self:
        """Finds all mentions, so `occurrence` is not needed. Offsets can add one inside a word."""
        text = _checked_text(text)
        if is_blank(start):
            return cls(text, () if is_blank(target) else tuple(_mentions(text, target)))
        start, end = _span_at(text, target, start, end)
        others = [(a, b) for a, b in find(text, text[start:end]) if b <= start or a >= end]
        return cls(text, tuple(sorted([(start, end), *others])))

    @classmethod
    def at(cls, text: str, spans: Iterable[Span]) -> list[Self]:
        """A record for each target among the spans, whatever its case or spacing."""
        mentions = defaultdict(list)
        for span in spans:
            mentions[target_key(text[slice(*span)])].append(span)
        return [cls(text, tuple(found)) for found in mentions.values()]

    @property
    def target(self) -> str:
        return self.text[slice(*self.mentions[0])] if self.mentions else ""


Record: TypeAlias = Review | TargetedReview | AspectReview
FIELDS = ("text", "target", "occurrence", "start", "end")


@dataclass(frozen=True)
class Labelled:
    """Records with their labels: a class each, or for an `AspectReview` {aspect: polarity}."""

    records: list[Any]
    labels: list[Any]

    def __len__(self) -> int:
        return len(self.records)

    def take(self, indices: Iterable[int]) -> "Labelled":
        indices = list(indices)
        return Labelled([self.records[i] for i in indices], [self.labels[i] for i in indices])


def parse_rows(kind: type[Record], rows: Any) -> list[Record | RowError]:
    """Each row's record, or why it has none.

    A row is a record, a text, a tuple or a dict of `FIELDS`, or a row of a DataFrame.
    """
    fields = FIELDS[:1] if kind is Review else FIELDS
    if isinstance(rows, str):
        raise InputError("expected a list of rows, not one string: write [text]")
    if isinstance(rows, tuple) and kind is not Review and _is_one_row(rows):
        raise InputError("expected a list of rows, not one row: write [(text, target)]")
    if hasattr(rows, "columns"):
        rows = rows.to_dict("records") if "text" in rows.columns else rows.to_numpy()

    def parse(row: Any) -> Record | RowError:
        if isinstance(row, kind | RowError):
            return row
        if isinstance(row, dict):
            row = [row.get(field) for field in fields]
        elif isinstance(row, str | bytes) or not isinstance(row, Iterable):
            row = [row]
        if not 1 <= len(row) <= len(fields):
            raise InputError(f"a row holds {', '.join(fields)}, but one has {len(row)} values")
        try:
            return kind.of(*row)
        except RowError as error:
            return error.with_traceback(None)

    return [parse(row) for row in rows]


def _is_one_row(rows: tuple) -> bool:
    return list(map(type, rows)) == [str, str] and bool(find(*rows))


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    is_nan = isinstance(value, float) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ == "NAType"


def target_key(target: str) -> str:
    """Equal for all the spellings that `find` takes for one."""
    return "".join(fold(target).split())


def find(text: str, target: str) -> list[Span]:
    """Where the target stands in the text, whatever its case or width, and never inside a word."""
    text, words = fold(text), fold(target).split()
    spans: list[Span] = []
    # Compiling a pattern for each target would take longer than running the model.
    start = text.find(words[0]) if words else -1
    while start >= 0:
        end = _end_of(words, text, start)
        if end and not _splits_word(text, start) and not _splits_word(text, end):
            spans.append((start, end))
            start = end - 1
        start = text.find(words[0], start + 1)
    return spans


def _end_of(words: list[str], text: str, position: int) -> int | None:
    """Where the words end, if they stand at `position` with any spacing."""
    for word in words:
        while text[position : position + 1].isspace():
            position += 1
        if not text.startswith(word, position):
            return None
        position += len(word)
    return position


def _splits_word(text: str, position: int) -> bool:
    return position > 0 and _TWO_LETTERS.match(text, position - 1) is not None


def _checked_text(text: Any) -> str:
    if is_blank(text):
        return ""
    if isinstance(text, bytes):
        raise InputError("a text is bytes: decode it to str first")
    text = str(text)
    if len(text) > MAX_CHARACTERS:
        raise RowError(f"too long: over {MAX_CHARACTERS:,} characters")
    return text


def _mentions(text: str, target: Any) -> list[Span]:
    if not text:
        raise RowError("empty text")
    if is_blank(target):
        raise RowError("no target")
    spans = find(text, str(target))
    if not spans:
        raise RowError("target not found in the text")
    return spans


def _span_at(text: str, target: Any, start: Any, end: Any) -> Span:
    start = _whole_number(start, "start")
    wanted = "" if is_blank(target) else str(target).strip()
    end = start + len(wanted) if is_blank(end) else _whole_number(end, "end")
    found = text[start:end]
    if not 0 <= start < end <= len(text) or is_blank(found):
        raise RowError(f"bad offsets: {start} to {end} hold no text")
    if wanted and fold(found).split() != fold(wanted).split():
        raise RowError(f"bad offsets: {start} to {end} do not hold the target")
    return start, end


def _whole_number(value: Any, name: str) -> int:
    try:
        if float(value).is_integer():
            return int(float(value))
    except (TypeError, ValueError):
        pass
    raise RowError(f"bad {name}: {value!r} is not a whole number")
