"""What an objective provides. torch is slow to import, so its modules import it only where they run a model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from transformer.hub import Repository
from transformer.tokens.pair_folder import PairFolder
from transformer.tokens.token_folder import TokenFolder
from transformer.tokens.tokenizer import Tokenizer

from ..corpus.fingerprints import Hashes
from ..corpus.prepared import Prepared
from ..corpus.selection import Fingerprints, Selection
from ..corpus.splits import SPLITS, TRAIN
from ..corpus.text_folder import AnyCorpus, Report, TextFolder
from ..metrics.tally import Tally
from ..recipes.recipe import Recipe
from ..report.findings import Findings
from ..workspace.console import progress_bar

Parent = Path | Repository | None
"""Where the model to start from keeps its files."""


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, float]
    caveat: str = ""
    samples: list[str] = field(default_factory=list)
    scorecard: dict[str, Any] | None = None
    """A translator's scores with their intervals and signatures, beside a baseline's."""


class Evaluated(NamedTuple):
    evaluation: Evaluation
    record: dict[str, Any]
    """Of each test example's score, from which `recorded` makes a tally."""
    findings: Findings


@dataclass(frozen=True)
class Objective(ABC):
    """An example is a passage or a pair, and a model is the kind that this objective trains."""

    TRIVIAL_MODEL: ClassVar[str]
    UNIT: ClassVar[str]
    """What its corpus is made of."""
    OPTIONS: ClassVar[type]
    """The settings that its models take with a text."""
    EXAMPLE: ClassVar[str]
    OPEN_IN_SWEEPS: ClassVar[tuple[str, ...]] = ()
    """Settings that each trial chooses for itself."""
    ROWS_FILE: ClassVar[str]
    TOKENIZER_FILE: ClassVar[str]

    recipe: Recipe
    scored_tokens: int = 0
    """A costly model is scored on a sample of about this size. 0 scores all."""

    @property
    def text_files(self) -> list[str]:
        return ["corpus.json", self.ROWS_FILE, *(f"{split}.fingerprints.npy" for split in SPLITS)]

    @property
    def token_files(self) -> list[str]:
        return [self.TOKENIZER_FILE, *(f"{split}.parquet" for split in SPLITS)]

    @abstractmethod
    def read(self, sources: Sequence[Path], selection: Selection | None = None) -> AnyCorpus: ...

    @abstractmethod
    def read_whole(self, sources: Sequence[Path], selection: Selection | None = None) -> AnyCorpus:
        """With all of it in the test split."""

    @abstractmethod
    def convert(self, sources: Sequence[Path], text: TextFolder, selection: Selection | None = None) -> None: ...

    @abstractmethod
    def write(self, corpus: Any, text: TextFolder) -> None: ...

    def tokenize(self, text: TextFolder, folder: Path, pretrained: Tokenizer | None, parent: Parent) -> None:
        """With the tokenizer of the `parent` model, else the `pretrained` one, else one that is fitted."""
        with progress_bar("Tokenizing", transient=True) as show:
            show(None, "the vocabulary")
            tokens = self.with_tokenizer(text, folder, pretrained, parent)
            for split in SPLITS:
                show(None, detail := f"the {split} split")
                tokens.write(split, text.batches(self.stored_split(split), lambda done: show(done, detail)))

    @abstractmethod
    def with_tokenizer(
        self, text: TextFolder, folder: Path, pretrained: Tokenizer | None, parent: Parent
    ) -> TokenFolder | PairFolder:
        """A token folder that has only its tokenizer so far."""

    def stored_split(self, split: str) -> str:
        """With nothing held out, the training split serves for validation and testing too."""
        return split if self.recipe.split.holds_out else TRAIN

    @abstractmethod
    def examples(self, text: TextFolder, split: str, most: int | None = None) -> list[Any]:
        """Each has its `texts`, and the `id` of its document or pair. `most` asks for a sample of those."""

    @abstractmethod
    def fingerprints(self, texts: Iterable[tuple[str, ...]]) -> list[Hashes]:
        """One for each document or pair."""

    @abstractmethod
    def matching(self, texts: Iterable[tuple[str, ...]], forgotten: Fingerprints) -> list[bool]:
        """Which documents or pairs a run would drop as forgotten."""

    @abstractmethod
    def groups(self, examples: Sequence[Any]) -> dict[str, list[int]]:
        """The places of each speaker's examples, and of each era's."""

    @abstractmethod
    def samples(self, models: Sequence[Any], examples: Sequence[Any]) -> list[list[str]]:
        """A few rows of a prompt or a source, and what each model writes for it."""

    @abstractmethod
    def unseen(self, examples: Sequence[Any], seen: Hashes) -> list[int]:
        """The places of the examples that a model with these fingerprints may fairly be scored on."""

    @abstractmethod
    def evaluate(self, model: Any, data: Prepared, inherited: Hashes, report: Report) -> Evaluated: ...

    @abstractmethod
    def recorded(self, record: dict[str, Any]) -> Tally: ...

    @abstractmethod
    def score(
        self, model: Any, examples: Sequence[Any], report: Report = lambda _: None
    ) -> tuple[Tally, dict[str, float]]:
        """The tally that decides between two models, and the metrics that are quick to compute."""

    @abstractmethod
    def trivial(self, examples: Sequence[Any], tokens: Path) -> Tally:
        """What a first model must beat."""


def leaving_out_inherited(fair: int, total: int) -> str:
    if not fair:
        return " A model that it was started from was trained on the test text."
    return f" The scores leave out {total - fair} test texts that an earlier model trained on." if fair < total else ""
