"""Give dates one spelling: 1941-12-08."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta

from dateutil import parser

from ..ledger import Ledger

YEAR = re.compile(r"(?<!\d)[12]\d{3}(?=(\d{4})?(?!\d))")
DAY_AND_MONTH = re.compile(r"(\d\d?)([/. -]) ?(\d\d?)\2 ?\d{4}\b")


def year_of(date: str) -> int:
    """From a date in any spelling with four digits for it, or else 0."""
    return int(found[0]) if (found := YEAR.search(date)) else 0


def iso_dates(dates: Iterable[str], ledger: Ledger) -> dict[str, str]:
    """The ISO form of each. One that could mean two days stays as it is, unless the others show which comes first."""
    distinct = list(dict.fromkeys(dates))
    numeric = [found for date in distinct if (found := DAY_AND_MONTH.match(date))]
    orders = {int(each[1]) > 12 for each in numeric if max(int(each[1]), int(each[3])) > 12}
    day_first = orders.pop() if len(orders) == 1 else None

    spelt = {date: _iso(date, day_first) for date in distinct}
    for date in distinct:
        if date and not spelt[date]:
            ledger.note("kept a date as written, since it is ambiguous or incomplete (write 1941-12-08)", date)
    return {date: iso or date for date, iso in spelt.items()}


def _iso(date: str, day_first: bool | None) -> str:
    if found := re.match(r"\d{4}(-\d\d-\d\d(?!\d)|(-\d\d)?$)", date):
        return found[0]
    if re.fullmatch(r"-?\d{11,13}", date):  # pandas writes milliseconds since 1970 into JSON
        return (datetime(1970, 1, 1) + timedelta(milliseconds=int(date))).date().isoformat()
    if re.fullmatch(r"\d{5}(\.\d+)?", date):  # a spreadsheet counts days
        return (datetime(1899, 12, 30) + timedelta(days=float(date))).date().isoformat()
    if not year_of(date):
        return ""

    numeric = DAY_AND_MONTH.match(date)
    if numeric and day_first is None:
        first, second = int(numeric[1]), int(numeric[3])
        if max(first, second) <= 12 and first != second and numeric[2] != ".":
            return ""
        day_first = second <= 12
    try:
        # The parser fills in what is missing from its default. Two defaults show whether it had to.
        days = {
            parser.parse(
                re.sub("[年月]", "-", date).replace("日", " "),
                default=default,
                ignoretz=True,
                dayfirst=bool(numeric and day_first),
            ).date()
            for default in (datetime(2000, 1, 1), datetime(2000, 3, 3))
        }
    except ValueError, OverflowError:
        return ""
    return days.pop().isoformat() if len(days) == 1 else ""
