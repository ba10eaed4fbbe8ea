"""Chooses what an analysis's page shows."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from absa_lab.analysis.counting import ANY_TOPIC, SIDES, Line
from experiments.report.pages import render

if TYPE_CHECKING:
    from absa_lab.analysis.result import Analysis

RANKED, DIFFERENCES = 12, 10  # the most that are shown on each side, and for each column


def page(analysis: Analysis) -> str:
    ranked = {
        side: sorted((t for t in analysis.topics if t[side]), key=lambda t: -t[side])[:RANKED]
        for side in ("complaints", "praise")
    }
    shown = {line["topic"] for lines in ranked.values() for line in lines}
    quotes, by_column = defaultdict(list), defaultdict(list)
    for quote in analysis.quotes:
        quotes[quote["topic"], quote["label"]].append(quote)
    for line in analysis.groups:
        by_column[line["column"]].append(line)
    return render(
        Path(__file__).with_name("analysis.html"),
        a=analysis,
        ranked=ranked,
        widest=max((t[f"{side}_high"] for side in ranked for t in ranked[side]), default=1),
        topics=[line for line in analysis.topics if line["topic"] in shown],
        quotes=quotes,
        sides=SIDES,
        columns={column: _comparison(lines) for column, lines in by_column.items()},
    )


def _comparison(lines: list[Line]) -> dict[str, Any]:
    differences = [
        (line, side)
        for line in lines
        for side in SIDES
        if line[f"{side}_differ"] and line["topic"] != ANY_TOPIC
    ]
    totals = [line for line in lines if line["topic"] == ANY_TOPIC]
    if len(totals) == 2:  # where one has more, the other has fewer
        differences = [
            (line, side) for line, side in differences if line[f"{side}_differ"] == "more"
        ]
    differences.sort(key=lambda d: -abs(d[0][f"{d[1]}_share"] - d[0][f"{d[1]}_elsewhere"]))
    worst: dict[str, Line] = {}
    for line in sorted(lines, key=lambda line: -line["complaints"]):
        if line["topic"] != ANY_TOPIC and line["complaints"]:
            worst.setdefault(line["group"], line)
    return {"totals": totals, "worst": worst, "differences": differences[:DIFFERENCES]}
