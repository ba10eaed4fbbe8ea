"""A table of text cells, and its forms for the terminal, Markdown and LaTeX."""

import re
from dataclasses import dataclass, field

_NUMERIC = re.compile(r"[-+\d]|$")
_LATEX = {c: f"\\{c}" for c in "_%&#${}"} | {
    "±": r"$\pm$",
    "×": r"$\times$",
    "–": "--",
    "\\": r"\textbackslash{}",
    "^": r"\^{}",
    "~": r"\~{}",
}


class Blank(str):
    """A cell with no figure, which says why."""


@dataclass
class Grid:
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)

    def is_numeric(self, column: int) -> bool:
        return column > 0 and all(map(_NUMERIC.match, self._filled(column)))

    def _filled(self, column: int) -> list[str]:
        return [row[column] for row in self.rows if not isinstance(row[column], Blank)]

    def without_empty_columns(self) -> Grid:
        kept = [c for c in range(len(self.header)) if any(self._filled(c))]
        header, *rows = ([row[c] for c in kept] for row in [self.header, *self.rows])
        return Grid(self.title, header, rows, self.notes)

    def print(self) -> None:
        from rich import box
        from rich.console import Console
        from rich.table import Table

        console = Console(markup=False, highlight=False, emoji=False)
        console.width = console.width if console.is_terminal else 200
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for column, name in enumerate(self.header):
            table.add_column(
                name, justify="right" if self.is_numeric(column) else "left", overflow="fold"
            )
        for row in self.rows:
            table.add_row(*row)
        console.print(f"\n{self.title}", style="bold")
        console.print(table)
        for note in self.notes:
            console.print(note, style="dim")

    def markdown(self) -> str:
        rule = ["--:" if self.is_numeric(column) else "---" for column in range(len(self.header))]
        lines = ["| " + " | ".join(row) + " |" for row in [self.header, rule, *self.rows]]
        return "\n".join(lines) + "\n" + "".join(f"\n{note}\n" for note in self.notes)

    def latex(self) -> str:
        def escaped(text: str) -> str:
            return "".join(_LATEX.get(character, character) for character in text)

        header, *rows = (
            " & ".join(map(escaped, row)) + r" \\" for row in [self.header, *self.rows]
        )
        columns = "".join("r" if self.is_numeric(c) else "l" for c in range(len(self.header)))
        lines = [
            r"\begin{table}\centering",
            rf"\caption{{{escaped(' '.join([self.title + '.', *self.notes]))}}}",
            rf"\begin{{tabular}}{{{columns}}}\toprule",
            header + r" \midrule",
            *rows,
            r"\bottomrule\end{tabular}\end{table}",
        ]
        return "\n".join(lines) + "\n"
