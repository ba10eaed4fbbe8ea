"""Finds a user's list of targets in reviews that mark none."""

from pathlib import Path

from absa_core.errors import InputError
from absa_core.readers import open_table
from absa_core.readers.table import column_key
from absa_core.text import Span, fold
from absa_core.text.plain import plain
from absa_core.text.targets import find, target_key

MAX_TERMS = 10_000


class Terms:
    def __init__(self, path: Path) -> None:
        """One term a line, or the first column of a sheet; a header called `target` is optional."""
        with open_table(path, "target") as table:
            keys = [column_key(name) for name in table.columns]
            if "target" in keys:
                cells = [row.cells[keys.index("target")] for row in table.rows]
            else:
                cells = [table.columns[0], *(row.cells[0] for row in table.rows)]
        # Longest first, so that "battery life" is not also found as "battery".
        terms = {column_key(cell): cell.strip() for cell in reversed(cells)}
        self.terms = [
            ((fold(plain(key).text).split() or [""])[0], terms[key])
            for key in sorted(terms, key=len)[::-1]
            if key
        ]
        if not 0 < len(self.terms) <= MAX_TERMS:
            raise InputError(f"{path}: expected 1 to {MAX_TERMS:,} terms, one on each line")
        self.spellings = {target_key(term): term for _, term in reversed(self.terms)}

    def spelling(self, mention: str) -> str:
        """The term as the list has it."""
        return self.spellings.get(target_key(mention), mention)

    def find(self, text: str) -> list[Span]:
        """Each mention, in the order of the text."""
        folded, taken = fold(plain(text).text), bytearray(len(text))
        found = []
        for first_word, term in self.terms:
            for start, end in find(text, term) if first_word in folded else ():
                if not any(taken[start:end]):
                    taken[start:end] = b"\1" * (end - start)
                    found.append((start, end))
        return sorted(found)
