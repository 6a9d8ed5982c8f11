"""One table of a translator's scores, beside those of a baseline on the same sentences."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from transformer.config import HUB_PREFIX
from transformer.errors import UserError, require

from ..workspace.console import console, progress_bar
from ..workspace.folders import Workspace
from ..workspace.outputs import digest, make_once
from .settings import EvaluationConfig
from .tally import interval

if TYPE_CHECKING:
    from .bertscore import BertScore

COMPARED_SENTENCES = 1000  # pretrained models take minutes for these
COLUMNS = {
    "bleu": ("BLEU", ".2f"),
    "chrf": ("chrF", ".2f"),
    "meteor": ("METEOR", ".3f"),
    "bertscore_precision": ("BERTScore P", ".3f"),
    "bertscore_recall": ("BERTScore R", ".3f"),
    "bertscore_f1": ("BERTScore F1", ".3f"),
}


@dataclass(frozen=True)
class Line:
    system: str
    sentences: int
    scores: dict[str, float]
    intervals: dict[str, Sequence[float]]
    """95%, by resampling the sentences."""


@dataclass(frozen=True)
class Scorecard:
    lines: list[Line] = field(default_factory=list)
    signatures: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def from_dict(cls, card: dict[str, Any]) -> Self:
        return cls([Line(**line) for line in card["lines"]], card["signatures"], card["notes"])

    def scores_of(self, system: str) -> dict[str, float]:
        """Each from the most sentences that it was computed on."""
        return {
            name: score for line in self.lines[::-1] if line.system == system for name, score in line.scores.items()
        }

    def rows(self) -> Iterator[list[str]]:
        """A column for each line, with ± half of each interval."""
        yield ["", *(line.system for line in self.lines)]
        yield ["sentences", *(f"{line.sentences:,}" for line in self.lines)]
        for name, (title, style) in COLUMNS.items():
            if any(name in line.scores for line in self.lines):
                yield [title, *(_cell(line, name, style) for line in self.lines)]

    def footnotes(self) -> list[str]:
        signatures = (f"{name}: {signature}" for name, signature in self.signatures.items())
        return [" ".join(["± gives the 95% interval.", *self.notes]), *signatures]


def compared(sentences: int) -> slice:
    """Those that the pretrained models are run on."""
    return slice(None, None, -(-sentences // COMPARED_SENTENCES))


def _cell(line: Line, name: str, style: str) -> str:
    if name not in line.scores:
        return ""
    low, high = line.intervals[name]
    return f"{line.scores[name]:{style}} ± {(high - low) / 2:{style}}"


class Scorer:
    def __init__(self, workspace: Workspace, languages: tuple[str, str], config: EvaluationConfig, device: str) -> None:
        self.workspace, self.languages, self.config, self.device = workspace, languages, config, device
        self.card = Scorecard()
        self.bertscore: BertScore | None = None

    def scorecard(self, system: str, sources: list[str], translations: list[str], references: list[str]) -> Scorecard:
        """A model that the hub cannot supply costs its scores, and not the run."""
        baseline = self.config.baseline if self.config.baseline != system else ""
        if self.config.bertscore:
            self._load_bertscore()

        picks = compared(len(sources))
        is_sampled = len(sources) > COMPARED_SENTENCES
        self.card.lines.append(self._line(system, translations, references, with_bertscore=not is_sampled))
        if is_sampled and (baseline or self.bertscore):
            self.card.lines.append(self._line(system, translations[picks], references[picks]))
        if baseline:
            self._add_baseline(baseline, sources[picks], references[picks])
        self.card.notes.extend(
            f"{name} was not trained on this corpus."
            for name in dict.fromkeys(line.system for line in self.card.lines)
            if name.startswith(HUB_PREFIX)
        )
        return self.card

    def _load_bertscore(self) -> None:
        from .bertscore import BertScore

        console.print("Computing BERTScore")
        try:
            self.bertscore = BertScore(self.languages[1], self.device)
            self.card.signatures["bertscore"] = self.bertscore.signature
        except UserError as error:
            self.card.notes.append(f"No BERTScore. {error}")

    def _add_baseline(self, name: str, sources: list[str], references: list[str]) -> None:
        def score(folder: Path) -> None:
            translations = baseline_translations(self.workspace, name, self.languages, sources, self.device)
            (folder / "line.json").write_text(json.dumps(asdict(self._line(name, translations, references))))

        folder = self.workspace.baselines / digest(name, self.languages, sources, references, self.card.signatures)
        try:
            make_once(folder, score, ["line.json"])
            self.card.lines.append(Line(**json.loads((folder / "line.json").read_bytes())))
        except UserError as error:
            self.card.notes.append(f"No baseline. {error}")

    def _line(self, system: str, translations: list[str], references: list[str], with_bertscore: bool = True) -> Line:
        from .surface import bleu, chrf, meteor

        signed = {
            "bleu": bleu(translations, references, self.languages[1]),
            "chrf": chrf(translations, references),
            "meteor": meteor(translations, references, self.languages[1], self.config.wordnet),
        }
        self.card.signatures.update({name: signature for name, (_, signature) in signed.items()})
        tallies = {name: tally for name, (tally, _) in signed.items()}
        if self.bertscore and with_bertscore:
            tallies |= self.bertscore(translations, references)
        scores = {name: tally.score for name, tally in tallies.items()}
        return Line(
            system, len(references), scores, {name: interval(each.resampled()) for name, each in tallies.items()}
        )


def baseline_translations(
    workspace: Workspace, name: str, languages: tuple[str, str], sources: list[str], device: str
) -> list[str]:
    """Computed once for each set of sentences."""

    def translate(folder: Path) -> None:
        from transformer.models import load
        from transformer.translator import Translator

        with progress_bar("Translating with the baseline, once for this test set", transient=True):
            model = load(name if Path(name).is_dir() else HUB_PREFIX + name.removeprefix(HUB_PREFIX), device, languages)
            is_fit = isinstance(model, Translator) and model.languages == languages
            require(is_fit, "{} is no translator from {} to {}.".format(name, *languages))
            (folder / "translations.json").write_text(json.dumps(model(sources)))

    folder = workspace.baselines / digest(name, languages, sources)
    make_once(folder, translate, ["translations.json"])
    return json.loads((folder / "translations.json").read_bytes())
