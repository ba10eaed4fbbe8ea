"""One kind of record for each task, and how a user's row becomes one."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Self

from absa_core.errors import InputError, RowError
from absa_core.text import Span
from absa_core.text.targets import cuts_a_word, find, target_key

MAX_CHARACTERS = 200_000  # in one text
FIELDS = ("text", "target", "occurrence", "start", "end")


@dataclass(frozen=True, slots=True)
class Review:
    """A text with one sentiment."""

    text: str
    fields: ClassVar[tuple[str, ...]] = FIELDS[:1]
    mentions: ClassVar[tuple[Span, ...]] = ()
    target: ClassVar[str] = ""

    @classmethod
    def of(cls, text: Any) -> Self:
        return cls(_checked_text(text))

    @classmethod
    def at(cls, text: str, spans: Iterable[Span]) -> list[Self]:
        return [cls(text)]


@dataclass(frozen=True, slots=True)
class TargetedReview:
    """A text, and the characters `start` to `end` of it that an opinion is about."""

    text: str
    start: int
    end: int
    fields: ClassVar[tuple[str, ...]] = FIELDS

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
                    f"ambiguous target: it occurs {len(spans)} times; give occurrence or start "
                    "(--start-column names your column of offsets)"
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
    fields: ClassVar[tuple[str, ...]] = FIELDS

    @classmethod
    def of(
        cls,
        text: Any,
        target: Any = None,
        occurrence: Any = None,
        start: Any = None,
        end: Any = None,
    ) -> Self:
        """Finds all mentions, so `occurrence` is not needed."""
        text = _checked_text(text)
        if is_blank(start):
            return cls(text, () if is_blank(target) else tuple(_mentions(text, target)))
        return cls.at(text, [_span_at(text, target, start, end)])[0]

    @classmethod
    def at(cls, text: str, spans: Iterable[Span]) -> list[Self]:
        """A record for each target among the spans, with its other mentions too."""
        first: dict[str, Span] = {}
        for span in spans:
            first.setdefault(target_key(text[slice(*span)]), span)
        records = []
        for start, end in first.values():
            others = [(a, b) for a, b in find(text, text[start:end]) if b <= start or a >= end]
            records.append(cls(text, tuple(sorted([(start, end), *others]))))
        return records

    @property
    def target(self) -> str:
        return self.text[slice(*self.mentions[0])] if self.mentions else ""


Record = Review | TargetedReview | AspectReview  # not a `type`, which `isinstance` cannot take


def is_whole(record: Record) -> bool:
    """Whether its target is all of its text, which is how a row says "the review as a whole"."""
    return record.target.strip() == record.text.strip()


@dataclass(frozen=True)
class Labelled:
    """Records with their labels: a class each, or for an `AspectReview` {aspect: polarity}."""

    records: list[Any]
    labels: list[Any]

    def __len__(self) -> int:
        return len(self.records)

    def take(self, indices: Iterable[int]) -> Labelled:
        indices = list(indices)
        return Labelled([self.records[i] for i in indices], [self.labels[i] for i in indices])


class Pair(tuple):
    """`(text, target)` for other people's estimators. Ours read the exact `record` from it."""

    record: Record

    @classmethod
    def of(cls, record: Record) -> Pair:
        pair = cls((record.text, record.target))
        pair.record = record
        return pair


def parse_rows(kind: type[Record], rows: Any) -> list[Record | RowError]:
    """Each row's record, or why it has none.

    A row is a record, a text, a tuple or a dict of `FIELDS`, or a row of a DataFrame.
    """
    fields = kind.fields
    if isinstance(rows, str):
        raise InputError("expected a list of rows, not one string: write [text]")
    if isinstance(rows, tuple) and kind is not Review and _is_one_row(rows):
        raise InputError("expected a list of rows, not one row: write [(text, target)]")
    if hasattr(rows, "columns"):
        rows = rows.to_dict("records") if "text" in rows.columns else rows.to_numpy()

    def parse(row: Any) -> Record | RowError:
        if isinstance(row, kind | RowError):
            return row
        if isinstance(record := getattr(row, "record", row), Record):
            if record.mentions:
                return kind.at(record.text, record.mentions[:1])[0]
            row = record.text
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
    """(text, target, ...) cannot be told from several texts, so those must come in a list."""
    return 1 < len(rows) <= len(FIELDS) and all(isinstance(v, str | Real | None) for v in rows)


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    is_nan = isinstance(value, float) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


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
        raise RowError(f"bad offsets: {start} to {end} are outside the text, or hold none")
    if wanted and target_key(found) != target_key(wanted):
        raise RowError(f"bad offsets: {start} to {end} do not hold the target")
    if cuts_a_word(text, (start, end)):
        raise RowError(f"bad offsets: {start} to {end} cut through a word")
    return start, end


def _whole_number(value: Any, name: str) -> int:
    try:
        if float(value).is_integer():
            return int(float(value))
    except TypeError, ValueError:
        pass
    raise RowError(f"bad {name}: {value!r} is not a whole number")
