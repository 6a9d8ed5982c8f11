"""Predict the next token of documents. Models are compared in bits per byte."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from transformer.config import Sampling
from transformer.errors import require
from transformer.labels import Passage
from transformer.token_folder import TokenFolder
from transformer.tokenizer import Tokenizer
from transformer.vocabulary import fit_tokenizer

from ..corpus.conversion import Corpus, build_corpus
from ..corpus.fingerprints import Hashes, fingerprint
from ..corpus.overlap import unseen
from ..corpus.splits import SPLITS, TEST, TRAIN
from ..corpus.text_folder import TextFolder
from ..metrics.tally import BITS_PER_BYTE, Tally
from ..outputs import digest
from .base import Evaluation, Objective, Report, leaving_out_inherited

if TYPE_CHECKING:
    from transformer.language_model import LanguageModel
    from transformer.objectives import Tokens
    from transformer.scoring import Scores

COLUMNS = dict.fromkeys(["id", "split", "speaker", "date", "year", "title", "text"], pa.string()) | {"year": pa.int64()}
FEWEST_CHARACTERS, FEWEST_PASSAGES = 200, 10
SAMPLES, PROMPT_WORDS = 3, 6


class LanguageModelling(Objective):
    TRIVIAL_MODEL = "a unigram model"
    DECIDING_METRIC = "bits_per_byte"

    def read(self, sources: Sequence[Path]) -> Corpus:
        return build_corpus(sources, self.recipe.split, self.recipe.reading)

    def convert(self, sources: Sequence[Path], text: TextFolder) -> None:
        corpus = self.read(sources)
        parts = [(each.stored.id, split, each.speaker, each.year) for each in corpus.documents for split in each.spans]
        require(
            {split for _, split, *_ in parts} == set(SPLITS) and corpus.characters >= FEWEST_CHARACTERS,
            f"{', '.join(source.name for source in sources)} is too small to split, with {corpus.characters:,} "
            f"characters. Give it {FEWEST_CHARACTERS:,} or more.",
        )
        text.write_rows("documents", _rows(corpus), COLUMNS)
        for split in SPLITS:
            text.write_fingerprints(split, _fingerprints(corpus, split))
        text.write_facts(corpus, digest(sorted(parts)), corpus.characters)

    def tokenize(self, text: TextFolder, folder: Path, pretrained: Tokenizer | None, parent: Path | None) -> None:
        training = (each for batch in text.batches(TRAIN) for each in batch["text"].to_pylist())
        tokenizer = Tokenizer.load(parent) if parent else pretrained or fit_tokenizer(training, self.recipe.tokenizer)
        tokenizer.save(folder)
        for split in SPLITS:
            TokenFolder(folder).write(split, text.batches(split))

    def examples(self, text: TextFolder, split: str) -> list[Passage]:
        """The documents, cut into equal passages if they are too few for a bootstrap."""
        documents = _documents(text, split)
        if len(documents) >= FEWEST_PASSAGES:
            return documents
        length = max(1000, math.ceil(sum(len(each.text) for each in documents) / FEWEST_PASSAGES))
        return [
            replace(each, text=each.text[start : start + length])
            for each in documents
            for start in range(0, len(each.text), length)
        ]

    def unseen(self, examples: Sequence[Passage], seen: Hashes) -> list[int]:
        return unseen((each.text for each in examples), seen)

    def evaluate(
        self, model: "LanguageModel", text: TextFolder, inherited: Hashes, report: Report
    ) -> tuple[Evaluation, str]:
        documents, passages = _documents(text, TEST), self.examples(text, TEST)
        each_passage, fair = model.score(passages, report), self.unseen(passages, inherited)
        if 0 < len(fair) < len(passages):
            scores = each_passage[fair]
        else:  # the gate's passages lose a little context at each cut
            scores = each_passage if passages == documents else model.score(documents)

        openings = [each.text[:100].strip().rpartition(" ")[0].split(" ")[:PROMPT_WORDS] for each in passages[:SAMPLES]]
        samples = model.generate([" ".join(words) for words in openings], Sampling(seed=0))
        caveat = model.caveat + leaving_out_inherited(len(fair), len(passages))
        return Evaluation(scores.metrics(), caveat.strip(), samples), each_passage.as_json()

    def recorded(self, record: str) -> Tally:
        from transformer.scoring import Scores

        return _tally(Scores.from_json(record))

    def score(self, model: "LanguageModel", examples: Sequence[Passage]) -> tuple[Tally, dict[str, float]]:
        scores = model.score(examples)
        return _tally(scores), {"bits_per_byte": scores.bits_per_byte}

    def trivial(self, examples: Sequence[Passage], tokens: "Tokens") -> Tally:
        from transformer.scoring import unigram_scores

        folder = TokenFolder(tokens.path)
        return _tally(unigram_scores(folder.stream(TRAIN).tokens, [each.text for each in examples], folder.tokenizer()))


def _tally(scores: "Scores") -> Tally:
    return Tally(BITS_PER_BYTE, np.column_stack([scores.bits, scores.bytes]))


def _documents(text: TextFolder, split: str) -> list[Passage]:
    return [Passage(row["text"], row["speaker"], row["year"]) for row in text.rows(split)]


def _rows(corpus: Corpus) -> Iterator[dict[str, Any]]:
    """One for each part of a document; or several, for a part of millions of characters."""
    for each in corpus.documents:
        metadata = {"id": each.stored.id, "speaker": each.speaker, "date": each.date, "year": each.year}
        for split, span in each.spans.items():
            for block in each.stored.between(*span):
                yield {**metadata, "split": split, "title": each.title, "text": block}


def _fingerprints(corpus: Corpus, split: str) -> Iterator[Hashes]:
    for each in (document for document in corpus.documents if split in document.spans):
        yield from (
            [each.fingerprint] if len(each.spans) == 1 else map(fingerprint, each.stored.between(*each.spans[split]))
        )
