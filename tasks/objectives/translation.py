"""Write each source's target. Models are compared in chrF."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from transformer.config import Decoding
from transformer.errors import require
from transformer.tokens.pair_folder import PairFolder
from transformer.tokens.pair_tokenizer import PairTokenizer
from transformer.tokens.tokenizer import Tokenizer

from ..corpus.fingerprints import Hashes, found_in, sentence_hashes
from ..corpus.ledger import Ledger
from ..corpus.pair_conversion import FEWEST_PAIRS, PairCorpus, build_pairs, hashes_of, read_pairs, selected
from ..corpus.prepared import Prepared
from ..corpus.readers.pairs import Pair
from ..corpus.selection import Fingerprints, Selection
from ..corpus.splits import SPLITS, TEST, TRAIN
from ..corpus.text_folder import TextFolder
from ..metrics.scorecard import Scorecard, Scorer, baseline_translations, compared
from ..metrics.tally import Tally
from ..report.findings import Findings, Table, copying
from ..workspace.folders import Workspace
from ..workspace.outputs import digest
from .base import Evaluated, Evaluation, Objective, Report, leaving_out_inherited

if TYPE_CHECKING:
    from transformer.inference.segments import PieceTranslator
    from transformer.translator import Translator

COLUMNS = dict.fromkeys(["id", "split", "source", "target"], pa.string())
SAMPLES, SENTENCES_AT_ONCE = 10, 1000
NOTHING_HELD_OUT = "Nothing was held out: the scores are on the pairs that it was trained on."


class Translation(Objective):
    TRIVIAL_MODEL, UNIT = "handing back the source", "pair"
    OPTIONS, EXAMPLE = Decoding, "Good morning."
    OPEN_IN_SWEEPS = ("model.context",)  # it follows the tokenizer
    ROWS_FILE, TOKENIZER_FILES = "pairs.parquet", (Tokenizer.FILE, PairTokenizer.FILE)

    def read(self, sources: Sequence[Path], selection: Selection | None = None) -> PairCorpus:
        return build_pairs(sources, self.recipe.pairs, self.recipe.split, self.recipe.reading.encoding, selection)

    def read_whole(self, sources: Sequence[Path], selection: Selection | None = None) -> PairCorpus:
        ledger = Ledger()
        pairs = read_pairs(sources, self.recipe.pairs, self.recipe.reading.encoding, ledger)
        pairs = selected(pairs, selection or Selection(), ledger)
        return PairCorpus([replace(pair, split=TEST) for pair in pairs], ledger)

    def convert(self, sources: Sequence[Path], text: TextFolder, selection: Selection | None = None) -> None:
        corpus = self.read(sources, selection)
        require(
            not self.recipe.split.holds_out or {pair.split for pair in corpus.pairs} == set(SPLITS),
            f"{', '.join(source.name for source in sources)} is too small to split, with {len(corpus.pairs):,} pairs. "
            f"Give it {FEWEST_PAIRS} different pairs or more, or learn it whole: --set validation=0 --set test=0.",
        )
        self.write(corpus, text)

    def write(self, corpus: PairCorpus, text: TextFolder) -> None:
        rows = [{"id": pair.id, **record} for pair, record in zip(corpus.pairs, corpus.records(), strict=True)]
        text.write_rows("pairs", rows, COLUMNS)
        for split in SPLITS:
            text.write_fingerprints(split, [hashes_of(each for each in corpus.pairs if each.split == split).ravel()])
        characters = sum(len(pair.source + pair.target) for pair in corpus.pairs)
        text.write_facts(corpus, digest(sorted((row["id"], row["split"]) for row in rows)), characters)

    def tokenize(self, text: TextFolder, folder: Path, pretrained: Tokenizer | None, parent: Path | None) -> None:
        if parent:
            tokenizer = PairTokenizer.load(parent)
        else:
            sources, targets = _sides(self.examples(text, TRAIN))
            tokenizer = PairTokenizer.fit(
                sources, targets, self.recipe.pairs.languages, self.recipe.tokenizer, pretrained
            )
        tokenizer.save(folder)
        for split in SPLITS:
            PairFolder(folder).write(split, text.batches(self._stored_split(split)))

    def examples(self, text: TextFolder, split: str) -> list[Pair]:
        return [Pair(row["source"], row["target"]) for row in text.rows(self._stored_split(split))]

    def _stored_split(self, split: str) -> str:
        """With nothing held out, the training pairs serve for validation and testing too."""
        return split if self.recipe.split.holds_out else TRAIN

    def fingerprints(self, texts: Iterable[tuple[str, ...]]) -> list[Hashes]:
        return list(sentence_hashes(texts))

    def matching(self, texts: Iterable[tuple[str, ...]], forgotten: Fingerprints) -> list[bool]:
        return forgotten.share_a_sentence(sentence_hashes(texts)).tolist()

    def groups(self, examples: Sequence[Pair]) -> dict[str, list[int]]:
        return {}

    def samples(self, models: Sequence[PieceTranslator], examples: Sequence[Pair]) -> list[list[str]]:
        sources, _ = _sides(examples[:SAMPLES])
        return [list(row) for row in zip(sources, *(model.translate(sources) for model in models), strict=True)]

    def unseen(self, examples: Sequence[Pair], seen: Hashes) -> list[int]:
        is_seen = found_in(hashes_of(examples), seen).any(axis=1) & self.recipe.split.holds_out
        return np.flatnonzero(~is_seen).tolist()

    def evaluate(self, model: Translator, data: Prepared, inherited: Hashes, report: Report) -> Evaluated:
        pairs = self.examples(data.text, TEST)
        translations, fair = translated(model, pairs, report), self.unseen(pairs, inherited)
        places = fair or range(len(pairs))
        fair_pairs, fair_translations = [pairs[n] for n in places], [translations[n] for n in places]
        scored = self.judged(data.workspace, self.recipe.name, model, fair_pairs, fair_translations)
        findings = self._findings(Scorecard.from_dict(scored.scorecard or {}), fair_pairs, fair_translations, data)

        caveat = "" if self.recipe.split.holds_out else NOTHING_HELD_OUT
        caveat += leaving_out_inherited(len(fair), len(pairs))
        if shared := len(pairs) - len(self.unseen(pairs, data.text.fingerprints(TRAIN))):
            caveat += f" {shared:,} of the corpus's own test pairs share a sentence with its training pairs."
        samples = [f"{pair.source} → {ours}" for pair, ours in zip(pairs[:SAMPLES], translations, strict=False)]
        sources, references = _sides(pairs)
        record = {"sources": sources, "references": references, "translations": translations}
        return Evaluated(Evaluation(scored.metrics, caveat.strip(), samples, scored.scorecard), record, findings)

    def _findings(self, card: Scorecard, pairs: Sequence[Pair], translations: list[str], data: Prepared) -> Findings:
        from ..report.pair_findings import OURS, best_and_worst, by_length

        picks, languages, baseline = compared(len(pairs)), self.recipe.pairs.languages, self.recipe.evaluation.baseline
        (sources, references), systems = _sides(pairs[picks]), {OURS: translations[picks]}
        if card.scores_of(baseline):
            systems[baseline] = baseline_translations(data.workspace, baseline, languages, sources, self.recipe.device)
        return Findings(
            Table("Scores", list(card.rows()), "\n".join(card.footnotes())),
            [by_length(systems, references, languages[1])],
            best_and_worst(sources, systems, references),
            copying(systems[OURS], references, data.text.texts(TRAIN, "target")),
        )

    def judged(
        self, workspace: Workspace, name: str, model: PieceTranslator, pairs: Sequence[Pair], translations: list[str]
    ) -> Evaluation:
        from transformer.translator import Translator

        sources, references = _sides(pairs)
        scorer = Scorer(workspace, model.languages, self.recipe.evaluation, self.recipe.device)
        card = scorer.scorecard(name, sources, translations, references)
        forced = model.forced_scores(sources, references) if isinstance(model, Translator) else {}
        return Evaluation(card.scores_of(name) | forced, scorecard=asdict(card))

    def recorded(self, record: dict[str, Any]) -> Tally:
        from ..metrics.surface import chrf

        return chrf(record["translations"], record["references"])[0]

    def score(self, model: Translator, examples: Sequence[Pair]) -> tuple[Tally, dict[str, float]]:
        from ..metrics.surface import bleu, chrf

        sources, references = _sides(examples)
        translations = model.translate(sources)
        deciding, _ = chrf(translations, references)
        return deciding, {"chrf": deciding.score, "bleu": bleu(translations, references, model.languages[1])[0].score}

    def trivial(self, examples: Sequence[Pair], tokens: Path) -> Tally:
        from ..metrics.surface import chrf

        sources, references = _sides(examples)
        # Nothing beats handing back the source at copying, so there it is handed back in reverse.
        return chrf([source[::-1] for source in sources] if sources == references else sources, references)[0]


def translated(model: PieceTranslator, pairs: Sequence[Pair], report: Report) -> list[str]:
    translations: list[str] = []
    for batch in batched(pairs, SENTENCES_AT_ONCE, strict=False):
        translations += model.translate([pair.source for pair in batch])
        report(len(translations) / len(pairs))
    return translations


def _sides(pairs: Sequence[Pair]) -> tuple[list[str], list[str]]:
    return [pair.source for pair in pairs], [pair.target for pair in pairs]
