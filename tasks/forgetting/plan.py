"""Work out what holds the forgotten text, and what has read it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import batched, compress
from pathlib import Path
from zipfile import BadZipFile

from mlflow.exceptions import MlflowException

from transformer.errors import DamagedError, UserError

from ..corpus.selection import FORGOTTEN, SAME_TEXT, Example, Fingerprints, Selection
from ..corpus.text_folder import Entry, TextFolder
from ..objectives import objective_of
from ..objectives.base import Objective
from ..recipes.recipe import Recipe, recorded_recipe
from ..tracking.models.corpora import contents_of, exposure_of
from ..tracking.registry import Version, registries
from ..tracking.runs import Run, every_run
from ..tracking.tags import Lineage
from ..workspace.console import progress_bar
from ..workspace.folders import Workspace
from ..workspace.outputs import OUR_FOLDER
from .quotes import Quotes


@dataclass
class Plan:
    """Making one changes nothing."""

    workspace: Workspace
    recipe: Recipe
    """The model's, which says how to read a copy of a source that no run names."""
    examples: Sequence[Example]
    found: dict[str, Entry] = field(default_factory=dict)
    """The stored documents or pairs that match them, by id."""
    folders: list[Path] = field(default_factory=list)
    deleted: dict[Run, Version | None] = field(default_factory=dict)
    """The runs that go, each with its version if it has one."""
    champions: list[Version] = field(default_factory=list)
    """Those that have read the text, and stay until they are replaced."""
    kept: dict[Run, Version | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        lineages = {
            Run(self.workspace, each.info.run_id): Lineage.from_tags(each.data.tags)
            for each in every_run(self.workspace)
        }
        texts = _folders_in(self.workspace.text)
        clean = {folder.name for folder in texts if self._search(TextFolder(folder))}
        clean = {name for name in clean if not self._mentions(TextFolder(self.workspace.text / name))}
        self._sort_runs(lineages)

        # Tokens and baselines are quick to make again, so they stay only if they are known to be clean.
        in_use = [lineages[run] for run in self.kept if lineages[run].text_folder in clean]
        spared = clean | {name for each in in_use for name in each.folders.split()[1:2]}
        spared |= self._clean_copies(list(lineages.values()), {folder.name for folder in texts} - clean)
        parents = [self.workspace.raw, self.workspace.text, self.workspace.tokens]
        parents += [self.workspace.baselines] if self.recipe.direction else []
        self.folders = [each for parent in parents for each in _folders_in(parent) if each.name not in spared]
        self.folders += filter(Path.is_dir, self.workspace.frames.glob("*"))  # a killed run leaves its DataFrame

    @property
    def objective(self) -> Objective:
        return objective_of(self.recipe)

    @cached_property
    def fingerprints(self) -> Fingerprints:
        return Fingerprints([each.fingerprint for each in self.examples])

    @cached_property
    def quotes(self) -> Quotes:
        return Quotes([*self.examples, *self.found.values()])

    def _search(self, text: TextFolder) -> bool:
        """Add its matches to `found`, and say whether it has none."""
        try:
            if text.rows_file.name != self.objective.ROWS_FILE:
                return True
            found: dict[str, Entry] = {}
            with progress_bar("Searching a corpus", transient=True):
                for entries in batched(text.entries(), 1000, strict=False):
                    matches = self.objective.matching((each.texts for each in entries), self.fingerprints)
                    found |= {each.id: each for each in compress(entries, matches)}
        except OSError, ValueError:  # damaged, or left by a run that was cut off
            return False
        self.found |= found
        return not found

    def _mentions(self, text: TextFolder) -> bool:
        """Its account of what was dropped may name a forgotten document."""
        try:
            return self.quotes.blanked(facts := text.facts()) != facts
        except OSError, ValueError:
            return True

    def _sort_runs(self, lineages: dict[Run, Lineage]) -> None:
        versions = {each.run: each for registry in registries(self.workspace) for each in registry.versions()}
        champions = [each.champion() for each in registries(self.workspace)]
        readers: set[str] = set()
        for run, lineage in lineages.items():  # oldest first, so a parent comes before its descendants
            version = versions.get(run)
            is_marked = version and version.state.read_forgotten
            if not (is_marked or lineage.parent in readers or (lineage.key and self._has_read(run, lineage))):
                self.kept[run] = version
                continue
            readers |= {str(version)} if version else set()
            if version and version in champions:
                self.champions.append(version)
            else:
                self.deleted[run] = version

    def _has_read(self, run: Run, lineage: Lineage) -> bool:
        if bool(lineage.direction) != bool(self.recipe.direction) or not run.has_files():
            return False
        with suppress(DamagedError, MlflowException, BadZipFile, EOFError, ValueError):
            if run.state.trained:
                return self.fingerprints.best_share_in(exposure_of(run).everything()) >= SAME_TEXT or self._has_learnt(
                    run
                )
        return self._has_learnt(run, if_unknown=lineage.model == self.recipe.name)

    def _has_learnt(self, run: Run, if_unknown: bool = False) -> bool:
        """By the ids of its corpus, which also find an excerpt. A checkpoint has no fingerprints to go by."""
        folder, contents = self.workspace.text / run.lineage.text_folder, None
        with suppress(OSError, ValueError):
            contents = contents_of(run, TextFolder(folder) if run.lineage.text_folder and folder.exists() else None)
        ids = [*self.found, *(each.id for each in self.examples)]
        return bool(contents.has_learnt(ids).any()) if contents else if_unknown

    def _clean_copies(self, lineages: list[Lineage], holders: set[str]) -> set[str]:
        """The folders of data/raw that can be read, and hold none of the text. Each may be a source's last copy."""
        present, unclean = {folder.name for folder in _folders_in(self.workspace.raw)}, set[str]()
        readings = {(*each.raw_folders,): each for each in lineages if present.intersection(each.raw_folders)}
        unnamed = present.difference(*readings)
        with progress_bar("Searching the downloads") as show:
            for number, (names, lineage) in enumerate(readings.items()):
                show(number / len(readings), "")
                recipe = recorded_recipe(lineage.recipe)
                source, evaluation_set = names[: len(recipe.source)], names[len(recipe.source) :]
                if bool(recipe.direction) == bool(self.recipe.direction):
                    if lineage.text_folder in holders or not self._is_clean(source, recipe):
                        unclean.update(source)
                    if evaluation_set and not self._is_clean(evaluation_set, recipe):
                        unclean.update(evaluation_set)
            unclean.update(name for name in unnamed if not self._is_clean([name], self.recipe))
        return present - unclean

    def _is_clean(self, names: Sequence[str], recipe: Recipe) -> bool:
        try:
            copies = [copy for name in names for copy in (self.workspace.raw / name).iterdir()]
            corpus = objective_of(recipe).read_whole(copies, Selection(self.fingerprints))
        except UserError, OSError:
            return False
        return not corpus.ledger.records[FORGOTTEN]


def _folders_in(parent: Path) -> list[Path]:
    return [path for path in sorted(parent.glob("*")) if OUR_FOLDER.fullmatch(path.name)]
