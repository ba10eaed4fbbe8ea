"""Reads the sheet that `predict` wrote, as a user has corrected it, for its targets and labels."""

import re
from collections.abc import Iterator

from absa_core.readers.columns import Reader
from absa_core.readers.table import Row, Table, column_key
from absa_core.tasks.labels import NONE, label_key
from absa_core.tasks.records import TargetedReview
from absa_core.text.targets import find

AS_ABOVE = "(as above)"
_MADE_INERT = re.compile(r"\A'(?=\s*[=+\-@])")  # so that a spreadsheet would not run it
_COLUMNS = ["text", "target", "occurrence", "start", "end", "label"]


def corrected(reader: Reader) -> Reader:
    """The same reader, unless its table is such a sheet, with targets that the model found."""
    table, keys = reader.table, [column_key(name) for name in reader.table.columns]
    # `predict` puts "model_" before the name of a column of its own if the file already has one.
    ours = {key.removeprefix("model_"): place for place, key in enumerate(keys)}
    if reader.kind is not TargetedReview or not {"found_target", "prediction"} <= ours.keys():
        return reader

    def rows() -> Iterator[Row]:
        text = ""
        for row in table.rows:
            found, start, predicted = (
                row.cells[ours[name]].strip() if name in ours else ""
                for name in ("found_target", "found_start", "prediction")
            )
            if (cell := reader.cell(row, "text")) != AS_ABOVE:
                text = _MADE_INERT.sub("", cell)
            label = reader.label(row).strip() or predicted or NONE
            if label_key(label) == NONE:
                target = [""] * 4
            elif found:
                target = _nearest(text, _MADE_INERT.sub("", found), start)
            elif reader.marks_target(row):
                target = [reader.cell(row, role) for role in _COLUMNS[1:5]]
            else:  # the label is the whole review's
                target = ["", "", "0", str(len(text))]
            yield Row(row.number, [text, *target, label] if text else [""] * 6, row.problem)

    where = f"{reader.columns.label!r}, or where that is blank " * ("label" in reader.index)
    table.notes.append(
        f"the targets are those of 'found_target', and the labels {where}'prediction'"
    )
    return Reader(Table(table.name, _COLUMNS, rows, table.unit, notes=table.notes), reader.kind)


def _nearest(text: str, target: str, start: str) -> list[str]:
    """A user who retypes a target leaves its offsets as they were."""
    spans, place = find(text, target), start.removesuffix(".0")
    if not (spans and place.isdecimal()):
        return [target, "", "", ""]
    return [target, "", *map(str, min(spans, key=lambda span: abs(span[0] - int(place))))]
