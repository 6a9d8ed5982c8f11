"""What of a source gets into a model's corpus: not what is forgotten, kept for evaluation, or screened out."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path

from ..corpus.fingerprints import union
from ..corpus.selection import Fingerprints, Selection
from ..corpus.text_folder import TextFolder
from ..forgetting.record import Forgotten
from ..objectives import objective_of
from ..recipes.recipe import Recipe
from ..tracking.models.damage import damage_to
from ..tracking.registry import Registry, Version
from ..tracking.runs import Run
from ..tracking.tags import Lineage
from ..workspace.folders import Workspace
from .record import Record


@dataclass(frozen=True)
class Admission:
    workspace: Workspace
    recipe: Recipe
    forgotten: Forgotten

    @cached_property
    def champion(self) -> Version | None:
        """If it has a corpus of the same kind to go by."""
        champion = Registry(self.workspace, self.recipe.name).champion()
        is_alike = champion and champion.scores and champion.lineage.direction == self.recipe.direction
        return champion if is_alike else None

    def earlier_text(self, copies: Sequence[Path]) -> TextFolder | None:
        """That of this model's latest run on the same bytes, read the same way.

        Screening depends on the champion. Without this, each promotion would have the same source converted again.
        """
        names = [copy.parent.name for copy in copies]
        for lineage in Run.lineages_from(self.workspace, self.recipe.name, names[0]):
            text = TextFolder(self.workspace.text / lineage.text_folder)
            if lineage.raw_folders == names and self._is_read_alike(lineage) and text.path.exists():
                return text
        return None

    def _is_read_alike(self, lineage: Lineage) -> bool:
        then, now = json.loads(lineage.recipe), self.recipe
        return (
            all(then.get(name) == asdict(getattr(now, name)) for name in ("reading", "pairs", "split"))
            and then.get("gate", {}).get("screen", True) == now.gate.screen
            and len(then["source"]) == len(now.source)
            and lineage.forgotten == self.forgotten.key
        )

    def selection(self, evaluation_set: TextFolder | None) -> Selection:
        from .screening.screen import screen

        objective = objective_of(self.recipe)
        record = Record.of(self.champion) if self.champion and not damage_to(self.champion) else None
        reserved = objective.fingerprints(each.texts for each in evaluation_set.entries()) if evaluation_set else []
        return Selection(
            self.forgotten.fingerprints(objective.UNIT),
            Fingerprints(reserved),
            partial(screen, champion=record) if self.recipe.gate.screen else None,
            record.contents if record else None,
            record.exposure.own if record else union([]),
        )
