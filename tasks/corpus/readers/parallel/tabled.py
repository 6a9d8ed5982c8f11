"""Pairs from tables, with a row for each."""

from collections.abc import Iterable, Iterator
from itertools import chain, compress, groupby
from operator import attrgetter

from transformer.errors import require

from ...ledger import Ledger
from ..records.tables import Table
from ..sentences import instead_of_sentences
from .batches import Batch, split_named_in
from .fields import PairFields, Sides

ROWS_AT_ONCE = 2000  # the first so many tell what each column holds


def tabled(tables: Iterable[Table], fields: PairFields, ledger: Ledger, are_languages: bool = False) -> Iterator[Batch]:
    for _, parts in groupby(tables, attrgetter("name")):  # a workbook has a table on each sheet
        larger = _gathered(parts)
        first = next(larger)
        sides = fields.in_table(first, are_languages)
        usual = [each for each in first.fields if 2 * first.cells(each).count(None) <= len(first) or each in sides]
        for table in chain([first], larger):
            require(
                are_languages or not table.columns.keys().isdisjoint(sides),
                f"{table.origin(0)} and those after it lack the fields {sides[0]} and {sides[1]}, which others have.",
            )
            yield _batch(_without_overflow(table, usual, ledger), sides)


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


def _without_overflow(table: Table, usual: list[str], ledger: Ledger) -> Table:
    """A row has more cells than usual where a sentence holds the separator."""
    extras = [table.texts(field) for field in table.fields if field.isdigit() and field not in usual]
    if not extras:
        return table
    rows = zip(*extras, strict=True)
    is_whole = [all(instead_of_sentences([cell]) for cell in row if cell.strip()) for row in rows]
    for place in (place for place, whole in enumerate(is_whole) if not whole):
        ledger.drop("too many cells", table.origin(place))
    columns = {field: list(compress(cells, is_whole)) for field, cells in table.columns.items()}
    return Table(table.name, dict(columns), list(compress(table.numbers, is_whole)), table.unit)
