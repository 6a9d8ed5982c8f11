"""The records of a Parquet file."""

import shutil
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Any

from transformer.errors import UserError, brief, require

from ...sources.archives import MOST_BYTES, File

RECORDS_AT_ONCE = 100


def parquet_records(file: File) -> Iterator[dict[str, Any]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    size = 0
    try:
        with TemporaryFile() as copy:  # its index is at its end, and an archive's member cannot seek
            shutil.copyfileobj(file.stream, copy)
            for batch in pq.ParquetFile(copy, buffer_size=2**20, pre_buffer=False).iter_batches(RECORDS_AT_ONCE):
                size += batch.nbytes
                require(size <= MOST_BYTES, f"{file.name} unpacks to over {MOST_BYTES >> 30} GB. Split it.")
                yield from batch.to_pylist()
    except (pa.ArrowException, OSError, UnicodeError, OverflowError) as error:
        raise UserError(f"{file.name} is cut short or damaged ({brief(error)}). Fetch or save it again.") from None
