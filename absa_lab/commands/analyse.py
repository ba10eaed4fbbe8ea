"""`absa-lab analyse`: a report on what reviews praise and complain about, and its topics."""

from pathlib import Path
from typing import Any

from absa_lab.analysis.analysing import analyse
from absa_lab.analysis.counting import SIDES
from absa_lab.analysis.result import SUFFIXES
from absa_lab.commands.source import say
from absa_lab.commands.writers import claimed_output

LEADING = 5


def run(
    file: Path,
    model: Path,
    topics: Path | None,
    out: Path,
    overwrite: bool,
    options: dict[str, Any],
) -> None:
    with claimed_output(out, overwrite, SUFFIXES, [file, topics]):
        analysis = analyse(file, model, topics=topics, **options)
        analysis.save(out, overwrite)
    for line in analysis.rows:
        say(f"{line['rows']:>9,} {line['what']}")
    for side in SIDES:
        ranked = sorted((t for t in analysis.topics if t[side]), key=lambda t: -t[side])[:LEADING]
        leading = ", ".join(f"{line['topic']} ({line[side]:,})" for line in ranked)
        print(f"{side.title()}: {leading or 'none'}")
    say(f"Wrote {out}.")
    if not topics:
        editable = out.with_suffix(".topics.csv")
        if editable.exists():  # the user may have edited it
            say(f"{editable} was left as it is. To use it, add --topics; to renew it, delete it.")
        else:
            analysis.save_topics(editable)
            say(f"To rename, merge or drop topics, edit {editable} and give it as --topics.")
