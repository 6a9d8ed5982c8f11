"""Tokenize whole columns of sentences. Much text has few distinct words, so each is encoded once and looked up."""

from collections.abc import Callable
from itertools import batched, compress, repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .casual import bare, unfinished
from .pair_tokenizer import END
from .pretrained.pairs import AnyPairTokenizer

ROWS = pa.list_(pa.int32())
MOST_KEPT = 700_000  # words; the commonest are soon back after the table is emptied
ENCODED_AT_ONCE = 2000


class Pieces(NamedTuple):
    """Sentences cut into words; or left whole, for a tokenizer whose tokens may cross a space."""

    distinct: list[str]
    places: np.ndarray
    """Of each piece, in `distinct`."""
    edges: np.ndarray
    """Where each sentence starts in `places`, and where the last ends."""


class Memo:
    """Encodes only the pieces that it has not met."""

    def __init__(self, encode: Callable[[list[str]], list[list[int]]]) -> None:
        self._encode, self._places, self._rows = encode, dict[str, int](), pa.array([], ROWS)

    def __call__(self, distinct: list[str]) -> pa.ListArray:
        """Each one's rows, without END."""
        if len(self._places) > MOST_KEPT:
            self._places, self._rows = {}, self._rows[:0]
        places = np.fromiter(map(self._places.get, distinct, repeat(-1)), np.int64)
        is_new = places < 0
        places[is_new] = len(self._rows) + np.arange(is_new.sum())
        new = list(compress(distinct, is_new.tolist()))
        self._places.update(zip(new, places[is_new].tolist(), strict=True))
        # A few at a time, or the garbage collector would search all of their lists again and again.
        encoded = (pa.array(self._encode(list(some)), ROWS) for some in batched(new, ENCODED_AT_ONCE))
        self._rows = pa.concat_arrays([self._rows, *map(_without_end, encoded)])
        return self._rows.take(places)


class ColumnEncoder:
    """It gives what the PairTokenizer gives for each sentence."""

    def __init__(self, tokenizer: AnyPairTokenizer) -> None:
        def encode_bare(pieces: list[str]) -> list[list[int]]:
            stripped = list(map(bare, pieces))
            return [
                rows if text else [END] for text, rows in zip(stripped, tokenizer.source.encode(stripped), strict=True)
            ]

        self._by_word = tokenizer.cuts_at_spaces
        self._source, self._bare = Memo(tokenizer.source.encode), Memo(encode_bare)
        self._opening = Memo(tokenizer.encode_sources)  # only a source's first word may lose its capital
        self._target = self._source if tokenizer.is_joint else Memo(tokenizer.target.encode)

    def cut(self, batch: pa.RecordBatch) -> list[Pieces]:
        """The sources, the sources without their final marks, and the targets."""
        open_ended = pa.array(map(unfinished, batch["source"].to_pylist()), pa.string())
        return [self._pieces(column) for column in (batch["source"], open_ended, batch["target"])]

    def encode(self, sources: Pieces, open_ended: Pieces, targets: Pieces) -> list[pa.Array]:
        """A column for each of the sources' `casual_variants`, and one for the targets."""
        written = self._source_rows(sources)
        stripped = _joined(self._bare(sources.distinct), sources)
        is_empty = pc.equal(stripped.value_lengths(), 1)  # as a source that is only punctuation comes out
        stripped = pc.if_else(is_empty, written, stripped) if is_empty.true_count else stripped
        return [written, self._source_rows(open_ended), stripped, _joined(self._target(targets.distinct), targets)]

    def _pieces(self, sentences: pa.Array) -> Pieces:
        pieces, edges = sentences, np.arange(len(sentences) + 1)
        if self._by_word:
            words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(sentences))
            pieces, edges = words.flatten(), words.offsets.to_numpy()
        numbered = pieces.dictionary_encode()
        return Pieces(numbered.dictionary.to_pylist(), numbered.indices.to_numpy(), edges)

    def _source_rows(self, pieces: Pieces) -> pa.Array:
        is_opening = np.zeros(len(pieces.places), bool)
        is_opening[pieces.edges[:-1]] = True
        # A piece that both opens a sentence and comes later in one has two sets of rows.
        places = pieces.places + is_opening * len(pieces.distinct)
        is_used = np.bincount(places, minlength=2 * len(pieces.distinct)) > 0
        later, openings = (list(compress(pieces.distinct, half.tolist())) for half in np.split(is_used, 2))
        rows = pa.concat_arrays([self._source(later), self._opening(openings)])
        return _joined(rows, pieces._replace(places=(is_used.cumsum() - 1)[places]))


def _without_end(rows: pa.ListArray) -> pa.ListArray:
    offsets = rows.offsets.to_numpy() - np.arange(len(rows) + 1, dtype=np.int32)
    return pa.ListArray.from_arrays(offsets, rows.values.filter(pc.not_equal(rows.values, END)))


def _joined(rows: pa.ListArray, pieces: Pieces) -> pa.ListArray:
    """The rows of each sentence's pieces, and then END."""
    with_end = pa.concat_arrays([rows, pa.array([[END]], ROWS)])
    each = with_end.take(np.insert(pieces.places, pieces.edges[1:], len(rows)))
    return pa.ListArray.from_arrays(each.offsets.take(pieces.edges + np.arange(len(pieces.edges))), each.values)
