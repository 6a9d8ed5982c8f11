"""A DataFrame as a source. It goes through the same reader as any file, by way of Parquet."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from transformer.errors import require

if TYPE_CHECKING:
    from pandas import DataFrame

type Source = str | Path | DataFrame


@contextmanager
def as_paths(folder: Path, **options: Source | Sequence[Source] | None) -> Iterator[dict[str, Any]]:
    """Each option as a list of addresses. A DataFrame is a file in `folder` until the block ends.

    The file has the same name each time, so that the pipeline sees one source that changes.
    """
    from filelock import FileLock

    given = {
        name: each if isinstance(each, list | tuple) else [each] for name, each in options.items() if each is not None
    }
    if all(isinstance(each, str | Path) for sources in given.values() for each in sources):
        yield {name: list(map(str, sources)) for name, sources in given.items()}
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        folder.mkdir(exist_ok=True)
        try:
            yield {
                name: [_address(each, folder / name / f"DataFrame {number}") for number, each in enumerate(sources, 1)]
                for name, sources in given.items()
            }
        finally:
            shutil.rmtree(folder)


def _address(source: Any, path: Path) -> str:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

    if isinstance(source, str | Path):
        return str(source)
    kind = type(source).__name__
    require(isinstance(source, pd.DataFrame | pd.Series), f"A source is a path, a URL or a DataFrame, not a {kind}.")
    frame = source.to_frame("text") if isinstance(source, pd.Series) else source
    if named := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(named)
    names = [str(name) for name in frame.columns]
    require(len(set(names)) == len(names), f"A DataFrame has two columns of one name, among {', '.join(names[:30])}.")
    path.parent.mkdir(exist_ok=True)
    pq.write_table(pa.table([_column(column) for _, column in frame.items()], names), path)
    return str(path)


def _column(column: Any) -> Any:
    """One of several types, as a spreadsheet gives, becomes text."""
    import pyarrow as pa

    try:
        return pa.array(column, from_pandas=True)
    except pa.ArrowException, OverflowError:
        return pa.array(column.astype("string"), from_pandas=True)
