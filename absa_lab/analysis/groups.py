"""Splits the reviews by one of the file's columns."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from absa_core.errors import InputError
from absa_core.readers import Table
from absa_core.readers.table import column_key
from absa_core.tasks.labels import distinct_labels, label_key
from absa_lab.analysis.months import months_of

MAX_GROUPS, MAX_MONTHS = 30, 60  # the smaller groups, or the earlier months, are taken together
BLANK = "(blank)"


def checked_columns(table: Table, names: Sequence[str]) -> dict[str, int]:
    """The place of each. Unclear dates are refused now, before the model has run."""
    keys, places = [column_key(name) for name in table.columns], {}
    for name in names:
        if keys.count(column_key(name)) != 1:
            own = ", ".join(repr(column[:30]) for column in table.columns[:20])
            raise InputError(f"{table.name}: --by needs one column called {name!r}. It has {own}")
        place = keys.index(column_key(name))
        places[table.columns[place]] = place
        try:
            months_of({" ".join(row.cells[place].split()) for row in table.rows} - {""})
        except InputError as error:
            raise InputError(f"{table.name}, column {name!r}: {error}") from None
    return places


def groups_of(values: list[str]) -> dict[str, set[int]]:
    """Which reviews have each value, in the order to show them. Dates count by their month."""
    if months := months_of(set(values) - {""}):
        kept = sorted(set(months.values()))[-MAX_MONTHS:]
        names = [months.get(value, "(no date)" if value else BLANK) for value in values]
        rest, order = "(earlier)", ["(earlier)", *kept, "(no date)", BLANK]
    else:
        spelling = {label_key(name): name for name in distinct_labels(filter(None, values))}
        names = [spelling[label_key(value)] if value else BLANK for value in values]
        largest = {name for name, _ in Counter(names).most_common(MAX_GROUPS)}
        rest = "(all others)"
        order = [*(name for name in spelling.values() if name in largest), rest, BLANK]
    groups = defaultdict(set)
    for review, name in enumerate(names):
        groups[name if name in order else rest].add(review)
    return {name: groups[name] for name in order if name in groups}
