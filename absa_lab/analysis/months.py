"""Reads a column of dates as months."""

import re
from calendar import month_abbr
from collections.abc import Collection

from absa_core.errors import InputError

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_NAMES = [name.lower() for name in month_abbr[1:]]
_YEAR_FIRST = re.compile(rf"{_YEAR}[-/.年] ?(?P<month>\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?![\d.])")
_NAMED = re.compile(rf".*?\b(?P<name>{'|'.join(_NAMES)})[a-z]*\b[-.,\dstndrh ]*?{_YEAR}\b", re.I)


def months_of(values: Collection[str]) -> dict[str, str] | None:
    """Each date's month, such as "2024-03"; or None if most of the values are not dates.

    >>> months_of(["2024-03-05 10:00", "5 March 2024", "31/01/24", "05/02/24", "?"])
    {'2024-03-05 10:00': '2024-03', '5 March 2024': '2024-03', '31/01/24': '2024-01', \
'05/02/24': '2024-02'}
    """
    found: dict[str, tuple[int, int]] = {}
    numeric: dict[str, tuple[int, ...]] = {}
    for value in values:
        if date := _YEAR_FIRST.match(value):
            found[value] = int(date["year"]), int(date["month"])
        elif date := _NAMED.match(value):
            found[value] = int(date["year"]), 1 + _NAMES.index(date["name"].lower())
        elif date := _YEAR_LAST.match(value):
            numeric[value] = tuple(map(int, date.groups()))
    if 2 * (len(found) + len(numeric)) <= len(values):
        return None
    if numeric:
        month = _place_of_month(numeric)
        found |= {v: (n[2] + 2000 * (n[2] < 100), n[month]) for v, n in numeric.items()}
    return {v: f"{year}-{month:02}" for v, (year, month) in found.items() if 1 <= month <= 12}


def _place_of_month(dates: dict[str, tuple[int, ...]]) -> int:
    possible = [place for place in (0, 1) if all(date[place] <= 12 for date in dates.values())]
    unclear = [value for value, date in dates.items() if date[0] != date[1]]
    if len(possible) != 1 and (unclear or not possible):
        raise InputError(
            f"dates such as {(unclear or [*dates])[0]} could have the day or the month first: "
            "write them as 2024-03-05"
        )
    return possible[0]
