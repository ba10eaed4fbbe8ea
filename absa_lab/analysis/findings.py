"""Runs a model over a file, and keeps what it found: a line for each row and for each mention."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from absa_core.errors import RowError
from absa_core.progress import progress_bar
from absa_core.readers import Reader, Row
from absa_core.tagging.targeted import Opinion
from absa_core.tasks.labels import label_key
from absa_core.text import Span, text_key
from absa_core.text.plain import plain
from absa_core.text.sentences import sentences_at
from absa_lab.analysis.filler import Filler
from absa_lab.analysis.topics import Topics
from absa_lab.commands.finding import CHARACTERS_WITH_FINDING, ROWS_WITH_FINDING, chunks

PRAISE, COMPLAINT = "positive", "negative"
QUOTED = 160  # the most characters on each side of a target


class Mention(NamedTuple):
    """With no `target`, it is the sentiment of a whole review that names none."""

    review: int  # its place among those that were analysed
    target: str
    start: int
    end: int
    label: str
    confidence: float
    quote: tuple[str, str, str]  # its sentence: before the target, the target, and after it


@dataclass
class Findings:
    """
    Attributes:
        rows: each analysed review's row number.
        filler, unread: the numbers of the other rows, by their text and by their cause.
    """

    rows: list[int] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    groups: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    filler: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    unread: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))


def findings_in(reader: Reader, model: Any, topics: Topics | None, by: dict[str, int]) -> Findings:
    """`by` has the place of each column whose cells are kept."""
    found, first_copies = Findings(), dict[str, str]()
    filler = Filler(reader.cell(row, "text") for row in reader.table.rows)
    searched = (
        [topic for topic in topics.all if topic.searched or not model.tagger_] if topics else []
    )
    search = Topics(searched).find if searched else None

    def is_review(row: Row) -> bool:
        record = reader.record(row)
        if isinstance(record, RowError):
            found.unread[str(record).split(":")[0]].append(row.number)
        elif record.text in filler:
            text = first_copies.setdefault(text_key(record.text), record.text.strip()[: 2 * QUOTED])
            found.filler[text].append(row.number)
        elif problem := model.reading_.problem(record.text):
            found.unread[str(problem)].append(row.number)
        else:
            return True
        return False

    with progress_bar() as bar:
        task = bar.add_task("reading the reviews", total=filler.rows)
        for chunk in chunks(reader.table.rows, ROWS_WITH_FINDING, CHARACTERS_WITH_FINDING):
            rows = list(filter(is_review, chunk))
            texts = [reader.cell(row, "text") for row in rows]
            for row, text, own in zip(
                rows, texts, model.predict_opinions(texts, search), strict=True
            ):
                found.mentions += (_mention(len(found.rows), text, opinion) for opinion in own)
                found.rows.append(row.number)
                for name, place in by.items():
                    found.groups[name].append(" ".join(row.cells[place].split()))
            bar.advance(task, len(chunk))
    return found


def _mention(review: int, text: str, opinion: Opinion) -> Mention:
    span, confidence = (opinion.start, opinion.end), round(float(opinion.probabilities.max()), 3)
    quote = _quote(text, span) if opinion.target else ("", "", _opening(text))
    return Mention(review, opinion.target, *span, label_key(opinion.label), confidence, quote)


def _opening(text: str) -> str:
    text = " ".join(plain(text).text.split())
    return text[: 2 * QUOTED] + "…" * (len(text) > 2 * QUOTED)


def _quote(typed: str, span: Span) -> tuple[str, str, str]:
    review = plain(typed)
    text, (start, end) = review.text, review.inward(span)
    ((first, last),) = sentences_at(text, [(start, end)])
    before = "…" * (first < start - QUOTED) + text[max(first, start - QUOTED) : start].lstrip()
    after = text[end : min(last, end + QUOTED)].rstrip() + "…" * (last > end + QUOTED)
    return before, text[start:end], after
