"""Predict the next token of documents. Models are compared in bits per byte."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from transformer.config import Sampling
from transformer.errors import require
from transformer.hub import Repository
from transformer.tokens.fitting import fit_tokenizer
from transformer.tokens.pretrained.texts import tokenizer_of
from transformer.tokens.steering import Passage
from transformer.tokens.token_folder import TokenFolder
from transformer.tokens.tokenizer import Tokenizer

from ..corpus.conversion import Corpus, all_for_testing, build_corpus
from ..corpus.fingerprints import Hashes, fingerprint
from ..corpus.overlap import unseen
from ..corpus.prepared import Prepared
from ..corpus.selection import SAME_TEXT, Fingerprints, Selection
from ..corpus.splits import SPLITS, TEST, TRAIN, SplitConfig
from ..corpus.text_folder import Report, TextFolder
from ..metrics.tally import BITS_PER_BYTE, Tally
from ..report.document_findings import beside_baselines, by_era_and_speaker, eras_of, speakers_of
from ..report.findings import Findings, Table, copying
from ..workspace.console import progress_bar
from ..workspace.outputs import digest
from .base import Evaluated, Evaluation, Objective, Parent, leaving_out_inherited
from .excerpts import Excerpt, characters_in, enough_of, sample_of

if TYPE_CHECKING:
    from transformer.inference.scoring import Scores
    from transformer.language_model import LanguageModel

COLUMNS = dict.fromkeys(["id", "split", "speaker", "date", "year", "title", "text"], pa.string()) | {"year": pa.int64()}
FEWEST_CHARACTERS, CHARACTERS_PER_TOKEN = 200, 4
COSTLY_SAMPLE_TOKENS = 60
SAMPLES, PROMPT_WORDS = 3, 6
CHECKED_SAMPLES, REAL_CHARACTERS = 10, 5000  # for the measure of copying


class LanguageModelling(Objective):
    TRIVIAL_MODEL, UNIT = "a unigram model", "document"
    OPTIONS, EXAMPLE = Sampling, "My fellow citizens"
    ROWS_FILE, TOKENIZER_FILE = "documents.parquet", Tokenizer.FILE

    def read(self, sources: Sequence[Path], selection: Selection | None = None) -> Corpus:
        return build_corpus(sources, self.recipe.split, self.recipe.reading, selection)

    def read_whole(self, sources: Sequence[Path], selection: Selection | None = None) -> Corpus:
        return all_for_testing(build_corpus(sources, SplitConfig(), self.recipe.reading, selection))

    def convert(self, sources: Sequence[Path], text: TextFolder, selection: Selection | None = None) -> None:
        corpus = self.read(sources, selection)
        splits = {split for each in corpus.documents for split in each.spans}
        require(
            splits == set(SPLITS) and corpus.characters >= FEWEST_CHARACTERS,
            f"{', '.join(source.name for source in sources)} is too small to split, with {corpus.characters:,} "
            f"characters. Give it {FEWEST_CHARACTERS:,} or more.",
        )
        self.write(corpus, text)

    def write(self, corpus: Corpus, text: TextFolder) -> None:
        parts = [(each.id, split, each.speaker, each.year) for each in corpus.documents for split in each.spans]
        with progress_bar("Writing documents", transient=True):
            text.write_rows("documents", _rows(corpus), COLUMNS)
            for split in SPLITS:
                text.write_fingerprints(split, _fingerprints(corpus, split))
            text.write_facts(corpus, digest(sorted(parts)), corpus.characters)

    def with_tokenizer(
        self, text: TextFolder, folder: Path, pretrained: Tokenizer | None, parent: Parent
    ) -> TokenFolder:
        if parent:
            pretrained = tokenizer_of(parent)[0] if isinstance(parent, Repository) else Tokenizer.load(parent)
        (pretrained or fit_tokenizer(text.texts(TRAIN, "text"), self.recipe.tokenizer)).save(folder)
        return TokenFolder(folder)

    def examples(self, text: TextFolder, split: str, most: int | None = None) -> list[Excerpt]:
        documents, affordable = _documents(text, split, most), CHARACTERS_PER_TOKEN * self.scored_tokens
        if not most and 0 < affordable < characters_in(documents):
            return sample_of(documents, affordable)
        return enough_of(documents)

    def fingerprints(self, texts: Iterable[tuple[str, ...]]) -> list[Hashes]:
        return [fingerprint(text) for (text,) in texts]

    def matching(self, texts: Iterable[tuple[str, ...]], forgotten: Fingerprints) -> list[bool]:
        return [forgotten.overlaps(each, SAME_TEXT) for each in self.fingerprints(texts)]

    def groups(self, examples: Sequence[Passage]) -> dict[str, list[int]]:
        return eras_of(examples) | speakers_of(examples)

    def samples(self, models: Sequence[LanguageModel], examples: Sequence[Passage]) -> list[list[str]]:
        prompts = _prompts(examples[:SAMPLES], min(SAMPLES, len(examples)))
        columns = [self._continuations(model, prompts) for model in models]
        return [list(row) for row in zip(prompts, *columns, strict=True)]

    def unseen(self, examples: Sequence[Passage], seen: Hashes) -> list[int]:
        return unseen((each.text for each in examples), seen)

    def evaluate(self, model: LanguageModel, data: Prepared, inherited: Hashes, report: Report) -> Evaluated:
        documents, passages = _documents(data.text, TEST), self.examples(data.text, TEST)
        each_passage, fair = model.score(passages, report), self.unseen(passages, inherited)
        places = fair or list(range(len(passages)))
        # The gate's passages lose a little context at each cut, so whole documents are scored too if that is cheap.
        is_enough = len(places) < len(passages) or passages == documents or self.scored_tokens
        scores = each_passage[places] if is_enough else model.score(documents)

        prompts = _prompts(documents, SAMPLES) if self.scored_tokens else _prompts(passages, CHECKED_SAMPLES)
        written = self._continuations(model, prompts)
        samples = [prompt + continuation for prompt, continuation in zip(prompts, written, strict=True)]

        scored = [passages[place] for place in places]
        findings = Findings(
            beside_baselines(scores, self.trivial(scored, data.tokens), scored),
            by_era_and_speaker(_tally(each_passage[places]), scored),
            [Table("Samples", [["prompt", "continuation"], *map(list, zip(prompts[:SAMPLES], written, strict=False))])],
            copying(written, [each.text[:REAL_CHARACTERS] for each in scored[:100]], data.text.texts(TRAIN, "text")),
        )
        caveat = model.caveat + leaving_out_inherited(len(fair), len(passages))
        if (sampled := characters_in(passages)) < (held_out := characters_in(documents)):
            caveat += f" The scores are on {sampled:,} of the {held_out:,} test characters."
        evaluation = Evaluation(scores.metrics(), caveat.strip(), samples[:SAMPLES])
        return Evaluated(evaluation, each_passage.as_dict(), findings)

    def _continuations(self, model: LanguageModel, prompts: list[str]) -> list[str]:
        samples = model.generate(
            prompts, Sampling(seed=0, max_tokens=COSTLY_SAMPLE_TOKENS if self.scored_tokens else -1)
        )
        return [sample[len(prompt) :] for prompt, sample in zip(prompts, samples, strict=True)]

    def recorded(self, record: dict[str, Any]) -> Tally:
        from transformer.inference.scoring import Scores

        return _tally(Scores.from_dict(record))

    def score(
        self, model: LanguageModel, examples: Sequence[Passage], report: Report = lambda _: None
    ) -> tuple[Tally, dict[str, float]]:
        scores = model.score(examples, report)
        return _tally(scores), {"bits_per_byte": scores.bits_per_byte}

    def trivial(self, examples: Sequence[Passage], tokens: Path) -> Tally:
        from transformer.inference.scoring import unigram_scores

        folder = TokenFolder(tokens)
        return _tally(unigram_scores(folder.stream(TRAIN).tokens, [each.text for each in examples], folder.tokenizer()))


def _tally(scores: Scores) -> Tally:
    return Tally(BITS_PER_BYTE, np.column_stack([scores.bits, scores.bytes]))


def _prompts(passages: Sequence[Passage], count: int) -> list[str]:
    openings = [each.text[:100].strip().rpartition(" ")[0].split(" ")[:PROMPT_WORDS] for each in passages]
    return [" ".join(words) for words in islice(cycle(openings), count)]


def _documents(text: TextFolder, split: str, most: int | None = None) -> list[Excerpt]:
    return [Excerpt(row["text"], row["speaker"], row["year"], row["id"]) for row in text.rows(split, most)]


def _rows(corpus: Corpus) -> Iterator[dict[str, Any]]:
    """One for each part of a document; or several, for a part of millions of characters."""
    for each in corpus.documents:
        metadata = {"id": each.id, "speaker": each.speaker, "date": each.date, "year": each.year}
        for split, span in each.spans.items():
            for block in each.stored.between(*span):
                yield {**metadata, "split": split, "title": each.title, "text": block}


def _fingerprints(corpus: Corpus, split: str) -> Iterator[Hashes]:
    for each in (document for document in corpus.documents if split in document.spans):
        yield from (
            [each.fingerprint] if len(each.spans) == 1 else map(fingerprint, each.stored.between(*each.spans[split]))
        )
