"""The field's own formats: SemEval XML, SentiHood and ARTS JSON, and three-line $T$ files."""

import re
from collections.abc import Iterator
from typing import Any

from absa_core.errors import InputError
from absa_core.labels import NONE
from absa_core.readers.table import Row, Table
from absa_core.text import HAN

SPAN_COLUMNS = ["id", "text", "target", "start", "end"]
_SPACE_BY_HAN = re.compile(f"(?<=[{HAN}]) +| +(?=[{HAN}])")


def read_semeval(name: str, xml: str) -> Table:
    """SemEval 2014 and MAMS (aspect terms), or SemEval 2015 and 2016 (opinions)."""
    from defusedxml import DefusedXmlException, ElementTree

    try:
        root = ElementTree.fromstring(xml.lstrip())
    except DefusedXmlException:
        raise InputError(f"{name}: XML that declares entities is refused") from None
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{name}: not well-formed XML ({error})") from None
    if root.find(".//sentence") is None:
        raise InputError(f"{name}: no <sentence> in it, so it is not SemEval XML")
    has_terms = root.find(".//aspectTerm") is not None
    is_bare = not has_terms and root.find(".//*[@category]") is None  # sentences to predict on
    tags = ("aspectTerm",) if has_terms else ("Opinion", "aspectCategory")
    table = Table(name, [*SPAN_COLUMNS, "aspect", "label"], [], "sentence", ("conflict",))
    rows, moved = [], 0
    for number, sentence in enumerate(root.iter("sentence"), start=1):
        text = sentence.findtext("text") or ""
        opinions = [element.attrib for element in sentence.iter() if element.tag in tags]
        table.untargeted += [text] * (not opinions)
        for opinion in opinions or [{}] * is_bare:
            target = opinion.get("term") or opinion.get("target", "NULL")
            span = ["", "", ""]
            if target != "NULL":
                span = _span(text, target, opinion.get("from", ""))
                moved += span[1] != opinion.get("from", span[1])
            labels = [opinion.get("category", ""), opinion.get("polarity", "")]
            rows.append(Row(number, [sentence.get("id", str(number)), text, *span, *labels]))
    return _with_rows(table, rows, moved)


def read_sentihood(name: str, sentences: list[dict[str, Any]]) -> Table:
    """One row for each opinion, and one labelled "none" for each location that has none."""
    table = Table(name, [*SPAN_COLUMNS, "aspect", "label"], [], "sentence")
    rows = []
    for number, sentence in enumerate(sentences, start=1):
        try:
            text, opinions = sentence["text"], sentence["opinions"]
            named = {opinion["target_entity"] for opinion in opinions}
            for target in sorted(named | set(re.findall("LOCATION[12]", text))):
                own = [o for o in opinions if o["target_entity"] == target]
                cells = [str(sentence.get("id", number)), text, *_span(text, target, "0")]
                for labels in [[o["aspect"], o["sentiment"]] for o in own] or [["", NONE]]:
                    rows.append(Row(number, [*cells, *map(str, labels)]))
        except (KeyError, TypeError) as error:
            raise table.error(Row(number, []), f"not a SentiHood sentence ({error})") from None
    return _with_rows(table, rows, 0)


def read_arts(name: str, entries: dict[str, dict[str, Any]]) -> Table:
    """`id` groups a sentence with its variants."""
    rows, moved = [], 0
    for number, entry in enumerate(entries.values(), start=1):
        try:
            text, term = entry["sentence"], entry["term"]
            if term not in text:  # a variant corrected the term's spelling
                term = text[entry["from"] : entry["to"]]
            span = _span(text, term, str(entry["from"]))
            rows.append(Row(number, [entry["id"], text, *span, entry["polarity"]]))
        except (KeyError, TypeError) as error:
            raise InputError(f"{name}, entry {number}: not an ARTS entry ({error})") from None
        moved += span != [entry["term"], str(entry["from"]), str(entry["to"])]
    return _with_rows(Table(name, [*SPAN_COLUMNS, "label"], [], "entry"), rows, moved)


def read_three_lines(name: str, lines: Iterator[str]) -> Table:
    """A text with $T$ for the target, the target, the label. A second $T$ is a plain word."""
    table = Table(name, [*SPAN_COLUMNS[1:], "label"], [], "line")

    def rows() -> Iterator[Row]:
        filled = ((n, line.strip()) for n, line in enumerate(lines, start=1) if line.strip())
        for number, template in filled:
            target, label = (next(filled, (0, ""))[1] for _ in range(2))
            if "$T$" not in template or not label or "$T$" in target + label:
                raise table.error(Row(number, []), "expected a text with $T$, a target and a label")
            # Chinese files of this kind put a space after every character.
            template, target = _SPACE_BY_HAN.sub("", template), _SPACE_BY_HAN.sub("", target)
            start = template.index("$T$")
            span = [target, str(start), str(start + len(target))]
            yield Row(number, [template.replace("$T$", target), *span, label])

    table.rows = rows()
    return table


def _span(text: str, target: str, start: str) -> list[str]:
    """Target, start and end, at the occurrence nearest to `start`; no offsets if there is none."""
    if start.isdecimal():
        starts = [match.start() for match in re.finditer(f"(?={re.escape(target)})", text)]
        if starts:
            nearest = min(starts, key=lambda found: abs(found - int(start)))
            return [target, str(nearest), str(nearest + len(target))]
    return [target, "", ""]


def _with_rows(table: Table, rows: list[Row], moved: int) -> Table:
    table.rows = rows
    if moved:
        table.notes.append(f"{moved} wrong offsets were moved to the nearest occurrence")
    return table
