"""From a file's rows to records, with the targets found where the file marks none."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from absa_core.errors import RowError
from absa_core.readers import Reader, Row
from absa_core.records import MAX_CHARACTERS, Record, Span, is_blank
from experiments.commands.terms import Terms

FOUND_COLUMNS = ["found_target", "found_start", "found_end"]
ROWS_AT_ONCE = 1024
_HINT = (
    "or give --target with --text, or a list with predict --targets FILE; a model trained with "
    "--encoder or --tagger finds targets by itself"
)


class Item(NamedTuple):
    """One output row, before it is scored."""

    row: Row
    record: Record | RowError
    found: list[Any]  # the cells of `FOUND_COLUMNS`, if targets are being found


class Finder:
    """Uses the user's terms for rows with no target, or else the tagger if no row can have one."""

    def __init__(self, reader: Reader, model: Any, terms: Terms | None = None) -> None:
        self.reader, self.terms, self.tagger = reader, terms, None
        if not terms and getattr(model, "needs_target", False) and not reader.has_target:
            self.tagger = model.tagger_
            if not self.tagger:
                reader.require_target(_HINT)
        self.columns = FOUND_COLUMNS if terms or self.tagger else []

    @staticmethod
    def check_early(reader: Reader, manifest: dict[str, Any]) -> None:
        """Refuses a file with no targets before the model, which takes seconds, is loaded."""
        if reader.needs_target and "tagger" not in manifest:
            reader.require_target(_HINT)

    def items(self, rows_at_once: int = ROWS_AT_ONCE) -> Iterator[Item]:
        rows = iter(self.reader.table.rows)
        while chunk := list(islice(rows, rows_at_once)):
            texts = [self._bare_text(row) for row in chunk]
            found = iter(self._spans(list(filter(None, texts))))
            for row, text in zip(chunk, texts, strict=True):
                if not text:
                    yield Item(row, self.reader.record(row), [None] * len(self.columns))
                elif isinstance(spans := next(found), RowError):
                    yield Item(row, spans, [None] * len(self.columns))
                else:
                    kind: Any = self.reader.kind
                    for record in kind.at(text, spans):
                        name = self.terms.spelling(record.target) if self.terms else record.target
                        yield Item(row, record, [name, *record.mentions[0]])

    def _bare_text(self, row: Row) -> str:
        if not self.columns or row.problem or not is_blank(self.reader.cell(row, "target")):
            return ""
        text = self.reader.cell(row, "text")
        return text if text.strip() and len(text) <= MAX_CHARACTERS else ""

    def _spans(self, texts: list[str]) -> list[list[Span] | RowError]:
        if self.tagger:
            return [s or RowError("no target found in the text") for s in self.tagger.find(texts)]
        found = map(self.terms.find, texts) if self.terms else ()
        return [spans or RowError("no listed target in the text") for spans in found]
