"""Tables as files: JSON, CSV and LaTeX."""

import csv
import io
import json
from typing import Any

from experiments.report.grid import Grid


def data_files(name: str, rows: list[dict[str, Any]]) -> dict[str, str]:
    return {
        f"{name}.json": "[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n",
        f"{name}.csv": as_csv(rows, list(rows[0] if rows else ())),
    }


def latex(grids: list[Grid]) -> str:
    return "% Needs booktabs.\n" + "\n".join(grid.latex() for grid in grids)


def as_csv(rows: list[dict[str, Any]], header: list[str]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, header, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
