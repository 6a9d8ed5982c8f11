"""Hash pairs on every core. It is most of the work of converting them, and Python does it one pair at a time."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from itertools import chain, islice

import loky
import numpy as np
import polars as pl
import pyarrow as pa

from ..hashing import Column, pair_keys
from ..splits import draws_from

FEWEST_FRAMES = 3  # for fewer, starting the other processes would take longer
IDLE_SECONDS = 30  # after which a worker ends, even if this process was killed
MOST_WORKERS = 4  # reading cannot feed more


def with_keys(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Each with the columns id, source_hash, target_hash and draw."""
    frames, workers = iter(frames), min(MOST_WORKERS, loky.cpu_count())
    first = list(islice(frames, FEWEST_FRAMES))
    if len(first) < FEWEST_FRAMES:
        yield from (_joined(frame, pair_keys(*_sides(frame))) for frame in first)
        return
    # The standard library's processes would run a user's script again, and its interpreters break torch's autograd.
    with loky.ProcessPoolExecutor(workers, timeout=IDLE_SECONDS) as pool:
        waiting: deque[tuple[pl.DataFrame, Future]] = deque()
        for frame in chain(first, frames):
            waiting.append((frame, pool.submit(pair_keys, *_sides(frame))))
            if len(waiting) > 2 * workers:
                oldest, keys = waiting.popleft()
                yield _joined(oldest, keys.result())
        yield from (_joined(frame, keys.result()) for frame, keys in waiting)


def _sides(frame: pl.DataFrame) -> Iterator[Column]:
    for side in ("source", "target"):
        texts = frame[side].rechunk().to_arrow().cast(pa.large_string())
        _, edges, data = texts.buffers()
        yield data.to_pybytes(), edges[8 * texts.offset : 8 * (texts.offset + len(texts) + 1)].to_pybytes()


def _joined(frame: pl.DataFrame, keys: tuple[bytes, ...]) -> pl.DataFrame:
    ids, sources, targets, draws = keys
    return frame.with_columns(
        id=np.frombuffer(ids, ">u8").astype(np.uint64),  # so that ids sort as their hexadecimal digits do
        source_hash=np.frombuffer(sources, "<u8"),
        target_hash=np.frombuffer(targets, "<u8"),
        draw=draws_from(draws),
    )
