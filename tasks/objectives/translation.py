"""Write each source's target. Models are compared in chrF."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from transformer.config import Decoding
from transformer.errors import require
from transformer.hub import Repository
from transformer.tokens.pair_folder import PairFolder
from transformer.tokens.pair_tokenizer import PairTokenizer
from transformer.tokens.pretrained.pairs import AnyPairTokenizer, PretrainedPairTokenizer, load_pair_tokenizer
from transformer.tokens.tokenizer import Tokenizer

from ..corpus.fingerprints import Hashes, found_in, sentence_hashes
from ..corpus.pairs.pair import Pair
from ..corpus.prepared import Prepared
from ..corpus.selection import Fingerprints, Selection
from ..corpus.splits import FEWEST_PAIRS, TEST, TRAIN
from ..corpus.text_folder import Report, TextFolder
from ..metrics.scorecard import Scorecard, Scorer, baseline_translations, compared
from ..metrics.tally import Tally
from ..report.findings import Findings, Table, copying
from ..workspace.console import progress_bar
from ..workspace.folders import Workspace
from .base import Evaluated, Evaluation, Objective, Parent, leaving_out_inherited

if TYPE_CHECKING:
    from transformer.translator import Translator

    from ..corpus.pairs.conversion import PairCorpus

MOST_FITTED = 100_000  # pairs; more would change little in a vocabulary
MOST_SCORED = 20_000  # pairs; a twentieth of a large corpus would take longer to translate than the rest to learn
SCORED_CHARACTERS = 0.5  # that a beam search writes in the time that scoring one token takes
SAMPLES, SENTENCES_AT_ONCE = 10, 1000
NOTHING_HELD_OUT = "Nothing was held out: the scores are on the pairs that it was trained on."


class Translation(Objective):
    TRIVIAL_MODEL, UNIT = "handing back the source", "pair"
    OPTIONS, EXAMPLE = Decoding, "Good morning."
    OPEN_IN_SWEEPS = ("model.context",)  # it follows the tokenizer
    ROWS_FILE, TOKENIZER_FILE = "pairs.parquet", PairTokenizer.FILE

    def read(self, sources: Sequence[Path], selection: Selection | None = None) -> PairCorpus:
        from ..corpus.pairs.conversion import build_pairs  # Polars is slow to load, and only converting needs it

        return build_pairs(sources, self.recipe.pairs, self.recipe.split, self.recipe.reading.encoding, selection)

    def read_whole(self, sources: Sequence[Path], selection: Selection | None = None) -> PairCorpus:
        from ..corpus.pairs.conversion import build_test_pairs

        return build_test_pairs(sources, self.recipe.pairs, self.recipe.reading.encoding, selection or Selection())

    def convert(self, sources: Sequence[Path], text: TextFolder, selection: Selection | None = None) -> None:
        corpus = self.read(sources, selection)
        require(
            not self.recipe.split.holds_out or all(corpus.counts().values()),
            f"{', '.join(source.name for source in sources)} is too small to split, with {len(corpus.pairs):,} pairs. "
            f"Give it {FEWEST_PAIRS} different pairs or more, or learn it whole: --set validation=0 --set test=0.",
        )
        self.write(corpus, text)

    def write(self, corpus: PairCorpus, text: TextFolder) -> None:
        from ..corpus.pairs.writing import write_pairs

        write_pairs(corpus, text)

    def with_tokenizer(
        self, text: TextFolder, folder: Path, pretrained: Tokenizer | None, parent: Parent
    ) -> PairFolder:
        tokenizer: AnyPairTokenizer
        if isinstance(parent, Repository):
            tokenizer = PretrainedPairTokenizer.of(parent, self.recipe.pairs.languages, will_learn=True)
            tokenizer.require_alphabets(parent.origin.name, *_sides(self.examples(text, TRAIN, SENTENCES_AT_ONCE)))
        elif parent:
            tokenizer = load_pair_tokenizer(parent)
        else:
            sources, targets = _sides(self.examples(text, TRAIN, MOST_FITTED))
            tokenizer = PairTokenizer.fit(
                sources, targets, self.recipe.pairs.languages, self.recipe.tokenizer, pretrained
            )
        tokenizer.save(folder)
        return PairFolder(folder)

    def examples(self, text: TextFolder, split: str, most: int | None = None) -> list[Pair]:
        rows = text.rows(self.stored_split(split), most or MOST_SCORED)
        if self.scored_tokens and not most:
            characters = np.cumsum([len(row["target"]) for row in rows])
            rows = rows[: 1 + np.searchsorted(characters, SCORED_CHARACTERS * self.scored_tokens)]
        return [Pair(row["source"], row["target"]) for row in rows]

    def fingerprints(self, texts: Iterable[tuple[str, ...]]) -> list[Hashes]:
        return list(sentence_hashes(texts))

    def matching(self, texts: Iterable[tuple[str, ...]], forgotten: Fingerprints) -> list[bool]:
        return forgotten.share_a_sentence(sentence_hashes(texts)).tolist()

    def groups(self, examples: Sequence[Pair]) -> dict[str, list[int]]:
        return {}

    def samples(self, models: Sequence[Translator], examples: Sequence[Pair]) -> list[list[str]]:
        sources, _ = _sides(examples[:SAMPLES])
        return [list(row) for row in zip(sources, *(model.translate(sources) for model in models), strict=True)]

    def unseen(self, examples: Sequence[Pair], seen: Hashes) -> list[int]:
        is_seen = (
            found_in(sentence_hashes(each.texts for each in examples), seen).any(axis=1) & self.recipe.split.holds_out
        )
        return np.flatnonzero(~is_seen).tolist()

    def evaluate(self, model: Translator, data: Prepared, inherited: Hashes, report: Report) -> Evaluated:
        pairs = self.examples(data.text, TEST)
        translations, fair = translated(model, pairs, report), self.unseen(pairs, inherited)
        places = fair or range(len(pairs))
        fair_pairs, fair_translations = [pairs[n] for n in places], [translations[n] for n in places]
        with progress_bar("Scoring", transient=True):
            scored = self.judged(data.workspace, self.recipe.name, model, fair_pairs, fair_translations)
            findings = self._findings(Scorecard.from_dict(scored.scorecard or {}), fair_pairs, fair_translations, data)

        caveat = model.caveat if self.recipe.split.holds_out else NOTHING_HELD_OUT
        if (held_out := len(data.text.ids(self.stored_split(TEST)))) > len(pairs):
            caveat += f" The scores are on {len(pairs):,} of the {held_out:,} test pairs."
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
        targets = batched(data.text.texts(TRAIN, "target"), SENTENCES_AT_ONCE, strict=False)  # one by one is slow
        return Findings(
            Table("Scores", list(card.rows()), "\n".join(card.footnotes())),
            [by_length(systems, references, languages[1])],
            best_and_worst(sources, systems, references),
            copying(systems[OURS], references, map(" ".join, targets)),
        )

    def judged(
        self, workspace: Workspace, name: str, model: Translator, pairs: Sequence[Pair], translations: list[str]
    ) -> Evaluation:
        sources, references = _sides(pairs)
        scorer = Scorer(workspace, model.languages, self.recipe.evaluation, self.recipe.device)
        card = scorer.scorecard(name, sources, translations, references)
        forced = model.forced_scores(sources, references)
        return Evaluation(card.scores_of(name) | forced, scorecard=asdict(card))

    def recorded(self, record: dict[str, Any]) -> Tally:
        from ..metrics.surface import chrf

        return chrf(record["translations"], record["references"])[0]

    def score(
        self, model: Translator, examples: Sequence[Pair], report: Report = lambda _: None
    ) -> tuple[Tally, dict[str, float]]:
        from ..metrics.surface import bleu, chrf

        translations, (_, references) = translated(model, examples, report), _sides(examples)
        deciding, _ = chrf(translations, references)
        return deciding, {"chrf": deciding.score, "bleu": bleu(translations, references, model.languages[1])[0].score}

    def trivial(self, examples: Sequence[Pair], tokens: Path) -> Tally:
        from ..metrics.surface import chrf

        sources, references = _sides(examples)
        # Nothing beats handing back the source at copying, so there it is handed back in reverse.
        return chrf([source[::-1] for source in sources] if sources == references else sources, references)[0]


def translated(model: Translator, pairs: Sequence[Pair], report: Report) -> list[str]:
    translations: list[str] = []
    for batch in batched(pairs, SENTENCES_AT_ONCE // (4 if model.pretraining else 1), strict=False):
        translations += model.translate([pair.source for pair in batch])
        report(len(translations) / len(pairs))
    return translations


def _sides(pairs: Sequence[Pair]) -> tuple[list[str], list[str]]:
    return [pair.source for pair in pairs], [pair.target for pair in pairs]
