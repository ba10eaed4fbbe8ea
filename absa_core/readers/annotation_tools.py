"""doccano's and Label Studio's JSON, which mark a text's targets as a list of spans."""

from typing import Any

from absa_core.readers.benchmarks import span_cells
from absa_core.tasks.labels import NONE

_SPAN_KEYS = ("label", "labels", "entities")


def as_rows(item: Any) -> list[Any]:
    """A row for each span that the item marks. Any other item is its own one row."""
    try:
        row = _from_label_studio(item) if "annotations" in item and "data" in item else item
        key = next(key for key in _SPAN_KEYS if row.get(key) and isinstance(row[key], list))
        rest = {name: value for name, value in row.items() if name != key}
        return [rest | _opinion(row.get("text") or "", span) for span in row[key]]
    except StopIteration:
        return [row | {"label": NONE} if row.get("entities") == [] else row]
    except TypeError, LookupError, ValueError, AttributeError:  # not spans
        return [item]


def _from_label_studio(task: dict[str, Any]) -> dict[str, Any]:
    """The first annotator's work."""
    works = [work for work in task["annotations"] if not work.get("was_cancelled")]
    values = [part["value"] for work in works[:1] for part in work["result"]]
    spans = [value for value in values if "start" in value]
    choices = [choice for value in values for choice in value.get("choices", [])]
    return {"id": task.get("id"), **task["data"], "label": spans or ", ".join(choices)}


def _opinion(text: str, span: Any) -> dict[str, Any]:
    if isinstance(span, dict):
        start, end = (span.get(edge, span.get(f"{edge}_offset")) for edge in ("start", "end"))
        label = span.get("label") or span["labels"][0]
        if text and span.get("text"):  # Label Studio counts an emoji as two characters
            cells = span_cells(text, span["text"], str(start))
            return dict(zip(["target", "start", "end"], cells, strict=True), label=label)
        span = start, end, label
    start, end, label = span
    return {"target": text[start:end], "start": start + 0, "end": end + 0, "label": label}
