"""From a file's rows to records, with the targets found where the file marks none."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from absa_core.errors import RowError
from absa_core.readers import Reader, Row
from absa_core.records import MAX_CHARACTERS, Record, is_blank
from absa_core.tagging import Found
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
        self.reader, self.model, self.terms = reader, model, terms
        self.tags = not terms and getattr(model, "needs_target", False) and not reader.has_target
        if self.tags and not model.tagger_:
            reader.require_target(_HINT)
        self.columns = FOUND_COLUMNS if terms or self.tags else []

    @staticmethod
    def check_early(reader: Reader, manifest: dict[str, Any]) -> None:
        """Refuses a file with no targets before the model, which takes seconds, is loaded."""
        if reader.needs_target and "tagger" not in manifest:
            reader.require_target(_HINT)

    def items(self, rows_at_once: int = ROWS_AT_ONCE) -> Iterator[Item]:
        rows = iter(self.reader.table.rows)
        while chunk := list(islice(rows, rows_at_once)):
            texts = [self._bare_text(row) for row in chunk]
            found = iter(self._find(list(filter(None, texts))))
            for row, text in zip(chunk, texts, strict=True):
                if not text:
                    yield Item(row, self.reader.record(row), [None] * len(self.columns))
                elif isinstance(own := next(found), RowError):
                    yield Item(row, own, [None] * len(self.columns))
                else:
                    spelling = self.terms.spelling if self.terms else str
                    for one in own:
                        yield Item(row, one.record, [spelling(one.record.target), *one.span])

    def _bare_text(self, row: Row) -> str:
        if not self.columns or row.problem or not is_blank(self.reader.cell(row, "target")):
            return ""
        text = self.reader.cell(row, "text")
        return text if text.strip() and len(text) <= MAX_CHARACTERS else ""

    def _find(self, texts: list[str]) -> list[list[Found] | RowError]:
        if self.terms:
            kind: Any = self.reader.kind
            listed = (list(map(Found, kind.at(text, self.terms.find(text)))) for text in texts)
            return [own or RowError("no listed target in the text") for own in listed]
        tagged = self.model.find_targets(texts) if self.tags else []
        return [own or RowError("no target found in the text") for own in tagged]
