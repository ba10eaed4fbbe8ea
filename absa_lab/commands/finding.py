"""From a file's rows to records, with the targets found where the file marks none."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from absa_core.errors import InputError, RowError
from absa_core.readers import Reader, Row
from absa_core.tasks.records import MAX_CHARACTERS, Record
from absa_lab.commands.terms import Terms

FOUND_COLUMNS = ["found_target", "found_start", "found_end"]
ROWS_AT_ONCE, CHARACTERS_AT_ONCE = 1024, 4_000_000
_HINT = (
    ", or give a list with predict --targets FILE; a model trained with "
    "--encoder or --tagger finds targets by itself"
)


Thing = TypeVar("Thing")


class Item(NamedTuple):
    """One output row, before it is scored."""

    row: Row
    record: Record | RowError
    found: list[Any]  # the cells of `FOUND_COLUMNS`, if targets are being found


class Finder:
    """Uses the user's terms for rows with no target, or else the model's tagger."""

    def __init__(self, reader: Reader, model: Any, terms: Terms | None = None) -> None:
        self.reader, self.model, self.terms = reader, model, terms
        self.tags = False
        if not terms and model.reading_.needs_target:
            if not model.tagger_:
                _require_target(reader)
            else:  # the header is written first, and has to know if there will be found targets
                self.tags = not reader.has_target or any(map(self._bare_text, reader.table.rows))
        self.columns = FOUND_COLUMNS if terms or self.tags else []

    @staticmethod
    def check_early(reader: Reader, manifest: dict[str, Any]) -> None:
        """Refuses a file with no targets before the model, which takes seconds, is loaded."""
        if reader.needs_target and "tagger" not in manifest:
            _require_target(reader)

    def items(self, rows_at_once: int = ROWS_AT_ONCE) -> Iterator[Item]:
        unknown = RowError("unknown aspect: the model was not trained on it")
        for item in self._with_targets(rows_at_once):
            is_known = self.model.task_.can_answer(self.reader.cell(item.row, "aspect").strip())
            yield item if is_known else item._replace(record=unknown)

    def _with_targets(self, rows_at_once: int) -> Iterator[Item]:
        for chunk in chunks(self.reader.table.rows, rows_at_once, lambda row: row):
            texts = [self._bare_text(row) if self.columns else "" for row in chunk]
            found = iter(self._find(list(filter(None, texts))))
            for row, text in zip(chunk, texts, strict=True):
                if not text:
                    yield Item(row, self.reader.record(row), [None] * len(self.columns))
                elif isinstance(own := next(found), RowError):
                    yield Item(row, own, [None] * len(self.columns))
                else:
                    spelling = self.terms.spelling if self.terms else str
                    for record in own:
                        yield Item(row, record, [spelling(record.target), *record.mentions[0]])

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
        tagged = self.model.find_targets(texts) if self.tags else []
        return [own or RowError("no target found in the text") for own in tagged]


def _require_target(reader: Reader) -> None:
    if reader.table.name == "--text" and not reader.has_target:
        raise InputError("this model needs --target with --text, as in --target waiter" + _HINT)
    reader.require_target(_HINT)


def chunks[Thing](
    things: Iterable[Thing], size: int, row_of: Callable[[Thing], Row]
) -> Iterator[list[Thing]]:
    """Up to `size` at a time, and fewer where the rows are long, so that memory stays bounded."""
    chunk: list[Thing] = []
    characters, last = 0, None
    for thing in things:
        chunk.append(thing)
        if (row := row_of(thing)) is not last:
            characters, last = characters + sum(map(len, row.cells)), row
        if len(chunk) == size or characters > CHARACTERS_AT_ONCE:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
