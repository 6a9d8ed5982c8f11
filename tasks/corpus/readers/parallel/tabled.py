"""Pairs from tables, with a row for each."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, compress, groupby
from operator import attrgetter

from transformer.errors import require

from ...ledger import Ledger
from ..records.tables import Table
from ..sentences import LANGUAGE_CODES, instead_of_sentences
from .batches import Batch, split_named_in
from .fields import PairFields, Sides

ROWS_AT_ONCE = 2000  # the first so many tell what each column holds


def tabled(tables: Iterable[Table], fields: PairFields, ledger: Ledger, are_languages: bool = False) -> Iterator[Batch]:
    for _, parts in groupby(tables, attrgetter("name")):  # a workbook has a table on each sheet
        larger = _gathered(parts)
        first = next(larger)
        sides = fields.in_table(first, are_languages)
        usual = [each for each in first.fields if first.is_usual(each) or each in sides]
        codes = [] if any(map(fields.language_in, sides)) or are_languages else _language_columns(first)
        if (
            sides[0].isdigit()
            and len(first) > 1
            and fields.looks_like_headings([first.text(each, 0) for each in sides])
        ):
            first = _without(first, [0], "a header", ledger)
        for table in chain([first], larger):
            require(
                are_languages or not table.columns.keys().isdisjoint(sides),
                f"{table.origin(0)} and those after it lack the fields {sides[0]} and {sides[1]}, which others have.",
            )
            whole = _without(table, _overflowing(table, usual), "too many cells", ledger)
            yield _batch(_in_the_languages(whole, sides, codes, fields, ledger) if codes else whole, sides)


def _batch(table: Table, sides: Sides) -> Batch:
    has_splits = "split" in table.columns
    splits = list(map(split_named_in, table.texts("split"))) if has_splits else split_named_in(table.name)
    place = f"{table.name}, {table.unit or 'record'}"
    return Batch(table.texts(sides[0]), table.texts(sides[1]), splits, place, table.numbers)


def _gathered(parts: Iterable[Table]) -> Iterator[Table]:
    waiting: list[Table] = []
    for part in parts:
        waiting.append(part)
        if sum(map(len, waiting)) >= ROWS_AT_ONCE:
            yield Table.joined(waiting) if len(waiting) > 1 else part
            waiting = []
    if waiting:
        yield Table.joined(waiting)


def _overflowing(table: Table, usual: list[str]) -> list[int]:
    """A row has more cells than usual where a sentence holds the separator."""
    extras = zip(*(table.texts(each) for each in table.fields if each.isdigit() and each not in usual), strict=True)
    return [
        place
        for place, row in enumerate(extras)
        if any(each.strip() and not instead_of_sentences([each]) for each in row)
    ]


def _language_columns(table: Table) -> list[str]:
    """The two that give each row's languages, if it has such. They are in the order of the sentences' columns."""
    plain = [each for each in table.fields if not table.is_nested(each)]
    codes = [each for each in plain if instead_of_sentences(table.texts(each)[:100]) == LANGUAGE_CODES]
    codes.sort(key=lambda field: field.startswith(("t", "ref")))  # tgt_lang goes after src_lang
    return codes if len(codes) == 2 else []


def _in_the_languages(table: Table, sides: Sides, codes: list[str], fields: PairFields, ledger: Ledger) -> Table:
    """Rows in other languages are dropped, and those that go the other way are turned."""
    languages = list(zip(*map(table.texts, codes), strict=True))
    is_forwards = {both: fields.goes_forwards(both, table.name) for both in dict.fromkeys(languages)}
    first, second = map(table.texts, sorted(sides, key=int) if all(map(str.isdigit, sides)) else sides)
    rows = [(a, b) if is_forwards[both] else (b, a) for a, b, both in zip(first, second, languages, strict=True)]
    turned = replace(table, columns=table.columns | dict(zip(sides, zip(*rows, strict=True), strict=False)))
    others = [place for place, both in enumerate(languages) if is_forwards[both] is None]
    return _without(turned, others, "in other languages", ledger)


def _without(table: Table, places: list[int], reason: str, ledger: Ledger) -> Table:
    if not places:
        return table
    stays = [True] * len(table)
    for place in places:
        ledger.drop(reason, table.origin(place))
        stays[place] = False
    columns = {field: list(compress(cells, stays)) for field, cells in table.columns.items()}
    return Table(table.name, dict(columns), list(compress(table.numbers, stays)), table.unit)
