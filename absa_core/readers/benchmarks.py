"""The field's own formats: SemEval XML, SentiHood and ARTS JSON, $T$ files and triplets."""

import re
from ast import literal_eval
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any

from absa_core.errors import InputError
from absa_core.readers.table import Row, Table
from absa_core.tasks.labels import NONE
from absa_core.text import HAN

SPAN_COLUMNS = ["id", "text", "target", "start", "end"]
NO_SPAN = ["", "", ""]
_SPACE_BY_HAN = re.compile(f"(?<=[{HAN}]) +| +(?=[{HAN}])")
_POLARITIES = {"POS": "positive", "NEG": "negative", "NEU": "neutral"}


def read_semeval(name: str, xml: str, aspects: bool) -> Table:
    """SemEval 2014 to 2016 and MAMS. A sentence with no opinion is one row, labelled "none"."""
    from defusedxml import DefusedXmlException, ElementTree

    try:
        root = ElementTree.fromstring(xml.lstrip())
    except DefusedXmlException:
        raise InputError(f"{name}: XML that declares entities is refused") from None
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{name}: not well-formed XML ({error})") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]  # without its namespace
    by_review = root.find(".//Review/Opinions") is not None or root.find(".//sentence") is None
    units = list(root.iter("Review" if by_review else "sentence"))
    if not units:
        raise InputError(f"{name}: no <sentence> or <Review> in it, so it is not SemEval XML")
    tags = ["Opinion", "aspectTerm", "aspectCategory"]
    if aspects:
        tags.reverse()
    tag = next((tag for tag in tags if root.find(f".//{tag}") is not None), "")
    rows, moved = [], 0
    for number, unit in enumerate(units, start=1):
        text = " ".join("".join(part.itertext()) for part in unit.iter("text"))
        cells = [unit.get("id") or unit.get("rid") or str(number), text]
        # A file with no opinion at all is one to predict on, and has no labels.
        for opinion in [e.attrib for e in unit.iter(tag)] or [{"polarity": NONE * bool(tag)}]:
            target = opinion.get("term") or opinion.get("target", "NULL")
            start = opinion.get("from") or opinion.get("target_from", "")
            span = NO_SPAN if target == "NULL" else span_cells(text, target, start)
            moved += span[1] not in ("", start)
            labels = [opinion.get("category", ""), opinion.get("polarity", "")]
            rows.append(Row(number, [*cells, *span, *labels]))
    table = _table(name, ["aspect", "label"], rows, "review" if by_review else "sentence", moved)
    table.skipped_labels = ("conflict",)
    return table


def read_sentihood(name: str, sentences: list[dict[str, Any]]) -> Table:
    """One row for each opinion, and one labelled "none" for each location that has none."""
    rows = []
    for number, sentence in enumerate(sentences, start=1):
        try:
            text, opinions = sentence["text"], sentence["opinions"]
            named = {opinion["target_entity"] for opinion in opinions}
            for target in sorted(named | set(re.findall("LOCATION[12]", text))):
                own = [o for o in opinions if o["target_entity"] == target]
                cells = [str(sentence.get("id", number)), text, *span_cells(text, target, "0")]
                for labels in [[o["aspect"], o["sentiment"]] for o in own] or [["", NONE]]:
                    rows.append(Row(number, [*cells, *map(str, labels)]))
        except (KeyError, TypeError) as error:
            raise InputError(f"{name}, sentence {number}: not SentiHood's ({error})") from None
    return _table(name, ["aspect", "label"], rows, "sentence")


def read_arts(name: str, entries: dict[str, dict[str, Any]]) -> Table:
    """`id` groups a sentence with its variants."""
    rows, moved = [], 0
    for number, entry in enumerate(entries.values(), start=1):
        try:
            text, term = entry["sentence"], entry["term"]
            if term not in text:  # a variant corrected the term's spelling
                term = text[entry["from"] : entry["to"]]
            span = span_cells(text, term, str(entry["from"]))
            rows.append(Row(number, [entry["id"], text, *span, entry["polarity"]]))
        except (KeyError, TypeError) as error:
            raise InputError(f"{name}, entry {number}: not an ARTS entry ({error})") from None
        moved += span != [entry["term"], str(entry["from"]), str(entry["to"])]
    return _table(name, ["label"], rows, "entry", moved)


def read_three_lines(name: str, lines: Callable[[], Iterator[str]]) -> Table:
    """A text with $T$ for the target, the target, the label. A second $T$ is a plain word."""

    def row(record: list[tuple[int, str]]) -> Row:
        number, (template, *rest) = record[0][0], [line for _, line in record]
        if "$T$" not in template or len(rest) != 2:
            problem = "bad record: expected a text with $T$, a target and a label"
            return Row(number, [" ".join([template, *rest]), *NO_SPAN, ""], problem)
        # Chinese files of this kind put a space after every character.
        template, target = _SPACE_BY_HAN.sub("", template), _SPACE_BY_HAN.sub("", rest[0])
        start = template.index("$T$")
        span = [target, str(start), str(start + len(target))]
        return Row(number, [template.replace("$T$", target), *span, rest[1]])

    def rows() -> Iterator[Row]:
        record: list[tuple[int, str]] = []
        for number, line in enumerate(map(str.strip, lines()), start=1):
            if record and (len(record) == 3 or "$T$" in line):
                yield row(record)
                record = []
            record += [(number, line)] * bool(line)
        yield from [row(record)] if record else []

    return Table(name, [*SPAN_COLUMNS[1:], "label"], rows, "line", annotated=True)


def read_triplets(name: str, lines: Callable[[], Iterator[str]]) -> Table:
    """`words####[(target, opinion, polarity), ...]`, where a span lists its words' positions."""

    def opinions(text: str, triplets: str) -> Iterator[tuple[str, ...]]:
        words = text.split(" ")
        starts = [0, *accumulate(len(word) + 1 for word in words)]
        for target, _, polarity in literal_eval(triplets):
            start, end = starts[target[0]], starts[target[-1] + 1] - 1
            span = NO_SPAN if target[0] < 0 else [text[start:end], str(start), str(end)]
            yield *span, _POLARITIES.get(polarity, str(polarity))

    def rows() -> Iterator[Row]:
        for number, line in enumerate(lines(), start=1):
            text, *marks = line.strip().split("####")
            try:
                found = dict.fromkeys(opinions(text, marks[0])) or [(*NO_SPAN, NONE)]
                yield from (Row(number, [text, *cells]) for cells in found)
            except ValueError, SyntaxError, TypeError, LookupError, RecursionError, MemoryError:
                if text:
                    yield Row(number, [text, *NO_SPAN, ""], "bad record: expected ####[triplets]")

    return Table(name, [*SPAN_COLUMNS[1:], "label"], rows, "line", annotated=True)


def span_cells(text: str, target: str, start: str) -> list[str]:
    """Target, start and end, at the occurrence nearest to `start`; no offsets if there is none."""
    if start.isdecimal():
        starts = [match.start() for match in re.finditer(f"(?={re.escape(target)})", text)]
        if starts:
            nearest = min(starts, key=lambda found: abs(found - int(start)))
            return [target, str(nearest), str(nearest + len(target))]
    return [target, "", ""]


def _table(name: str, labels: list[str], rows: list[Row], unit: str, moved: int = 0) -> Table:
    notes = [f"{moved} wrong offsets were moved to the nearest occurrence"] * bool(moved)
    return Table(name, SPAN_COLUMNS + labels, lambda: rows, unit, annotated=True, notes=notes)
