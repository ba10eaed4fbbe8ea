"""`absa-lab explain`: one page of reviews, shaded by attention."""

from collections.abc import Iterable
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any

from absa_core.errors import listed
from absa_core.explanation import Explanation
from absa_core.readers import Reader
from absa_core.serving.manifest import read_manifest
from absa_core.storage.drafts import write_text
from absa_core.tasks.records import AspectReview
from absa_lab.commands.finding import Finder, Item
from absa_lab.commands.source import InputFile, say
from absa_lab.models import saved_class
from experiments.report.cards import Card
from experiments.report.pages import render

SHOWN_CHARACTERS = 2000


def run(folder: Path, code: str | None, source: InputFile, out: Path, limit: int) -> None:
    kind = saved_class(folder, code)
    with source.open(kind.record_type) as reader:
        Finder.check_early(reader, read_manifest(folder))
        model = kind.load(folder)
        with closing(Finder(reader, model).chunks(limit + 1)) as chunks:
            groups, left_out = _first_groups(chain.from_iterable(chunks), limit)
    explanations = model.explain([items[0].record for items in groups])
    cards = [_card(reader, model, *pair) for pair in zip(groups, explanations, strict=True)]
    notes = _notes(cards, groups)
    if left_out:
        where = f"{reader.table.unit} {left_out.row.number}"
        notes.append(f"The rest, from {where} on, is left out; --limit shows more.")
    name = "one text" if source.given else Path(reader.table.name).name
    page = render("explain.html", model=kind.__name__, source=name, cards=cards, notes=notes)
    write_text(out, page)
    say(f"Wrote {out}. {' '.join(notes)}")


def _first_groups(items: Iterable[Item], limit: int) -> tuple[list[list[Item]], Item | None]:
    """The items of each card, and the first that has no room."""
    groups: dict[AspectReview | int, list[Item]] = {}
    for index, item in enumerate(items):
        # A target's aspects may be on several rows, and one card shows them all.
        key = item.record if isinstance(item.record, AspectReview) else index
        if len(groups) == limit and key not in groups:
            return list(groups.values()), item
        groups.setdefault(key, []).append(item)
    return list(groups.values()), None


def _card(reader: Reader, model: Any, items: list[Item], explanation: Explanation) -> Card:
    labels: dict[str, str] = {}
    for row, record, found, _ in items:
        aspect = reader.cell(row, "aspect").strip() if isinstance(record, AspectReview) else ""
        # A row's label is not about a target that the model found.
        labels.setdefault(aspect, "" if any(found) else reader.label(row).strip())
    text = reader.cell(items[0].row, "text").replace("\0", " ")
    if len(text) > SHOWN_CHARACTERS:
        text = f"{text[:SHOWN_CHARACTERS]}… (cut here; it has {len(text):,} characters)"
    title = f"{reader.table.unit} {listed([item.row.number for item in items])}"
    return Card(title, explanation.as_dict(), model.language_, text, labels, model.task_.classes)


def _notes(cards: list[Card], groups: list[list[Item]]) -> list[str]:
    counts = {
        "Cards that merge several rows about one target": sum(len(g) > 1 for g in groups),
        "Not scored": sum(not card.answers for card in cards),
        "Cut to the model's length": sum("cut" in c.found["status"] for c in cards if c.answers),
        "Wrong by the file's labels": sum(card.is_wrong for card in cards),
    }
    rows = len({id(item.row) for items in groups for item in items})
    return [
        f"Rows shown: {rows:,}. Cards: {len(cards):,}.",
        *(f"{what}: {count:,}." for what, count in counts.items() if count),
    ]
