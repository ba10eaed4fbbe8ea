"""From a file's rows to records, with the targets found where the file marks none."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple

from absa_core.errors import InputError, RowError
from absa_core.readers import Reader, Row
from absa_core.tasks.records import MAX_CHARACTERS, Record

if TYPE_CHECKING:
    from absa_lab.analysis.topics import Topics

FOUND_COLUMNS = ["found_target", "found_start", "found_end"]
ROWS_AT_ONCE, CHARACTERS_AT_ONCE = 8192, 4_000_000
ROWS_WITH_FINDING, CHARACTERS_WITH_FINDING = 512, 300_000  # an encoder's features stay in memory
_HINT = (
    ", or give a list with predict --targets FILE; a model trained with "
    "--encoder or --tagger finds targets by itself"
)


class Item(NamedTuple):
    """One output row, before it is scored."""

    row: Row
    record: Record | RowError
    found: list[Any]  # the cells of the finder's columns
    is_whole: bool = False  # whether no target was found, so that the record is the whole review


class Finder:
    """Uses the user's terms for rows with no target, or else the model's tagger."""

    def __init__(self, reader: Reader, model: Any, terms: Topics | None = None) -> None:
        self.reader, self.model, self.terms = reader, model, terms
        self.tags = False
        if not terms and model.reading_.needs_target:
            if not model.tagger_:
                _require_target(reader)
            else:  # the header is written first, and has to know if there will be found targets
                self.tags = not reader.has_target or any(map(self._bare_text, reader.table.rows))
        self.columns = FOUND_COLUMNS * bool(terms or self.tags)
        self.columns += ["found_topic"] * bool(terms and terms.has_synonyms)

    @staticmethod
    def check_early(reader: Reader, manifest: dict[str, Any]) -> None:
        """Refuses a file with no targets before the model, which takes seconds, is loaded."""
        if reader.needs_target and "tagger" not in manifest:
            _require_target(reader)

    def chunks(self, most: int = ROWS_AT_ONCE) -> Generator[list[Item]]:
        """Score each chunk before asking for the next, and it shares the tagger's encoder pass."""
        size, characters = ROWS_AT_ONCE, CHARACTERS_AT_ONCE
        if self.columns:
            size, characters = ROWS_WITH_FINDING, CHARACTERS_WITH_FINDING
        for rows in chunks(self.reader.table.rows, min(size, most), characters):
            with self.model.sharing_a_pass() if self.tags else nullcontext():
                yield list(map(self._if_answerable, self._with_targets(rows)))

    def _if_answerable(self, item: Item) -> Item:
        if self.model.task_.can_answer(self.reader.cell(item.row, "aspect").strip()):
            return item
        return item._replace(record=RowError("unknown aspect: the model was not trained on it"))

    def _with_targets(self, rows: list[Row]) -> Iterator[Item]:
        texts = [self._bare_text(row) if self.columns else "" for row in rows]
        found, blank = iter(self._find(list(filter(None, texts)))), [None] * len(self.columns)
        for row, text in zip(rows, texts, strict=True):
            if not text:
                yield Item(row, self.reader.record(row), blank)
            elif isinstance(own := next(found), RowError):
                yield Item(row, own, blank)
            elif own:
                yield from (Item(row, record, self._cells(record)) for record in own)
            elif whole := self.model.as_a_whole(text):
                yield Item(row, whole[0], blank, is_whole=True)
            else:
                yield Item(row, RowError("no target found in the text"), blank)

    def _cells(self, record: Record) -> list[Any]:
        if not self.terms:
            return [record.target, *record.mentions[0]]
        topic = [self.terms.topic_of(record.target)] * (self.columns != FOUND_COLUMNS)
        return [self.terms.as_listed(record.target), *record.mentions[0], *topic]

    def _bare_text(self, row: Row) -> str:
        if row.problem or self.reader.marks_target(row):
            return ""
        text = self.reader.cell(row, "text")
        return text if text.strip() and len(text) <= MAX_CHARACTERS else ""

    def _find(self, texts: list[str]) -> list[list[Record] | RowError]:
        if self.terms:
            kind: Any = self.reader.kind
            listed = (kind.at(text, self.terms.find(text)) for text in texts)
            return [own or RowError("no listed target in the text") for own in listed]
        return self.model.find_targets(texts) if self.tags else []


def _require_target(reader: Reader) -> None:
    if reader.table.name == "--text" and not reader.has_target:
        raise InputError("this model needs --target with --text, as in --target waiter" + _HINT)
    reader.require_target(_HINT)


def chunks(rows: Iterable[Row], size: int, characters: int) -> Iterator[list[Row]]:
    """Up to `size` at a time, and fewer where the rows are long, so that memory stays bounded."""
    chunk, held = [], 0
    for row in rows:
        chunk.append(row)
        held += sum(map(len, row.cells))
        if len(chunk) == size or held > characters:
            yield chunk
            chunk, held = [], 0
    if chunk:
        yield chunk
