"""Any two models on the same unseen texts, with what differs in how they were made."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from transformer.errors import UserError

from ..corpus.contents import Contents
from ..corpus.text_folder import TextFolder
from ..objectives.base import Objective
from ..recipes.recipe import dotted
from ..tracking.models.corpora import contents_of, text_of
from ..tracking.models.exposure import Exposure
from ..tracking.registry import Version
from ..workspace.console import progress_bar
from .changes import Changes
from .comparison import Comparison
from .judging import TestSet

UNSHOWN = ("name", "description", "notify", "package")


@dataclass(frozen=True)
class Contender:
    name: str
    model: Any
    exposure: Exposure
    version: Version | None

    def settings(self) -> dict[str, str]:
        """A version's, as they were resolved. Of another model only the network's shape is known."""
        network = getattr(self.model, "network", None)
        shape = dict(dotted({"model": asdict(network.config)})) if network and hasattr(network, "config") else {}
        if not (self.version and self.version.scores):
            return {name: str(value) for name, value in shape.items()}
        lineage = self.version.lineage
        recipe = dict(dotted(json.loads(lineage.recipe))) | {"start_from": lineage.parent, "code": lineage.code_version}
        shown = {name: " ".join(value) if isinstance(value, list) else str(value) for name, value in recipe.items()}
        return {name: value for name, value in (shown | self.version.run.settings).items() if name not in UNSHOWN}

    def corpus(self) -> tuple[Contents | None, TextFolder | None]:
        if not (self.version and self.version.scores):
            return None, None
        text = text_of(self.version.run)
        return contents_of(self.version.run, text), text


@dataclass(frozen=True)
class HeadToHead:
    comparison: Comparison
    left_out: int
    """Texts that one of the models has seen."""
    samples: list[list[str]]
    settings: dict[str, list[str]]
    """Those that both have, and that differ."""
    changes: Changes | None
    """From the second model's corpus to the first's, if both are known."""


def head_to_head(first: Contender, second: Contender, objective: Objective, texts: Iterable[TextFolder]) -> HeadToHead:
    """On the first of the folders that has test texts which neither has seen."""
    for text in texts:
        tests = TestSet(objective, text)
        if fair := tests.unseen(first.exposure.everything(), second.exposure.everything()):
            break
    else:
        raise UserError(
            f"No text is at hand that neither {first.name} nor {second.name} has seen. Name a SOURCE of some."
        )

    tallies = []
    for each in (first, second):
        with progress_bar("Scoring", transient=True) as show:
            tallies.append(objective.score(each.model, tests.at(fair), lambda done: show(done, ""))[0])
    ours, theirs, after, before = first.settings(), second.settings(), first.corpus(), second.corpus()
    return HeadToHead(
        Comparison.of(tallies[0], tallies[1], tests.texts[fair]),
        len(tests.examples) - len(fair),
        objective.samples([first.model, second.model], tests.at(fair)),
        {name: [ours[name], theirs[name]] for name in sorted(ours.keys() & theirs) if ours[name] != theirs[name]},
        Changes.between(objective.UNIT, before, after) if before[0] and after[0] else None,
    )
