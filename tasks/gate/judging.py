"""Score a candidate and its rival on the texts that are fair to both, and ask for the verdict."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any

from ..corpus.fingerprints import Hashes, found_in, share_found, union
from ..corpus.prepared import Prepared
from ..corpus.splits import SPLITS, TEST, TRAIN, VALIDATION
from ..corpus.text_folder import Report, TextFolder
from ..metrics.tally import Tally
from ..objectives.base import Objective
from ..report.findings import Table
from ..tracking.models.exposure import Exposure
from ..tracking.tags import VersionState
from .comparison import Comparison, Texts
from .near_copies import one_sided
from .record import ANOTHER_CORPUS, Record
from .verdict import REMEDY, Evidence, Verdict, decide

if TYPE_CHECKING:
    from transformer.protocol import Model

SAMPLED = 500
MOST_COPIED = 0.8  # past this, the few that are left are likelier to be missed copies than a fair test
CLEARLY_WORSE = 0.03  # a group may be one speech, whose score moves more between seeds than the whole split's


@dataclass(frozen=True)
class TestSet:
    """A folder's test split."""

    __test__ = False

    objective: Objective
    text: TextFolder
    report: Report = lambda done: None

    @cached_property
    def examples(self) -> list[Any]:
        return self.objective.examples(self.text, TEST)

    @cached_property
    def texts(self) -> Texts:
        ids, unit = [each.id for each in self.examples], self.objective.UNIT
        are_parts = unit == "document" and bool(
            self.objective.scored_tokens or self.text.contents.has_learnt(ids).any()
        )
        return Texts(ids, unit, self.objective.recipe.split.holds_out, are_parts)

    def unseen(self, *seen: Hashes) -> list[int]:
        return self.objective.unseen(self.examples, union(seen))

    def at(self, places: list[int]) -> list[Any]:
        return [self.examples[place] for place in places]

    def score(self, model: Model, places: list[int]) -> Tally:
        return self.objective.score(model, self.at(places), self.report)[0]


@dataclass(frozen=True)
class Candidate:
    exposure: Exposure
    tally: Tally
    """On each example of the test set."""


@dataclass(frozen=True)
class Champion:
    number: int
    state: VersionState
    record: Record
    model: Model


def judge_first(candidate: Candidate, tests: TestSet, data: Prepared, is_first: bool = True) -> Verdict:
    """For a model that has no champion, or none that may stay."""
    fair, trivial = tests.unseen(candidate.exposure.inherited), tests.objective.TRIVIAL_MODEL
    if not fair:
        return Verdict(False, f"The model that it was started from was trained on all of the test text. {REMEDY}")
    theirs = tests.objective.trivial(tests.at(fair), data.tokens)
    comparison = Comparison.of(candidate.tally[fair], theirs, tests.texts[fair])
    if comparison.deficit < 0:
        beats = "is the first to beat" if is_first else "beats"
        return Verdict(True, f"It {beats} {trivial}: {comparison}.", comparison)
    return Verdict(False, f"It does not beat {trivial}: {comparison}. Train it for longer.", comparison)


def judge_against_parent(candidate: Candidate, parent: Model, tests: TestSet) -> Verdict:
    """A pretrained model beats a trivial one without any tuning, so that would show nothing of the run."""
    every = list(range(len(tests.examples)))
    comparison = Comparison.of(candidate.tally, tests.score(parent, every), tests.texts)
    rival = f"its untuned parent, {parent.pretraining}"
    if comparison.deficit >= 0:
        return Verdict(False, f"It does not beat {rival}: {comparison}. Train it for longer.", comparison)
    doubt = " The difference could be chance." if comparison.is_tie(tolerance=0) else ""
    return Verdict(True, f"It beats {rival}: {comparison}.{doubt}", comparison)


def judge(candidate: Candidate, champion: Champion, tests: TestSet, data: Prepared) -> Verdict:
    record, is_users_set = champion.record, data.evaluation_set is not None
    held = share_found(record.exposure.own, data.text.fingerprints(*SPLITS))
    if held < ANOTHER_CORPUS and not is_users_set:
        return Verdict(False, f"The corpus holds only {held:.0%} of the champion's training text. {REMEDY}")
    fair = tests.unseen(candidate.exposure.everything(), record.exposure.everything())
    which = "your evaluation set" if is_users_set else "the test text"
    if not fair:
        return Verdict(False, f"One model or the other was trained on all of {which}. {REMEDY}")
    if tests.texts.held_out:
        is_copied = one_sided([" ".join(each.texts) for each in tests.at(fair)], data.text, record)
        if is_copied.mean() > MOST_COPIED:
            cause = f"One model or the other was trained on near copies of {is_copied.mean():.0%} of {which}."
            return Verdict(False, f"{cause} {REMEDY}")
        fair = list(compress(fair, ~is_copied))

    ours, texts = candidate.tally[fair], tests.texts[fair]
    theirs = tests.score(champion.model, fair)

    def on(places: list[int]) -> Comparison:
        return Comparison.of(ours[places], theirs[places], texts[places])

    whole = Comparison.of(ours, theirs, texts)
    old = record.contents.holds(texts.ids).nonzero()[0].tolist() if record.contents and not is_users_set else []
    slid = min(1 - held, _share_new(data.text, record, tests.objective)) if old and held < 1 else 0.0
    evidence = Evidence(whole, on(old) if old else None, _has_gained(data.text, record), is_users_set, slid)
    verdict = decide(evidence, f"version {champion.number}", champion.state, tests.objective.recipe.gate.tolerance)
    groups = {name: on(places) for name, places in tests.objective.groups(tests.at(fair)).items()}
    return replace(verdict, declines=_declines(groups))


def _has_gained(text: TextFolder, champion: Record) -> bool:
    """A document that was only cut short is not new text, and nor is one that moved out of the test split."""
    has_new_ids = not champion.contents or not found_in(text.contents.learnt, champion.contents.ids).all()
    return has_new_ids and not found_in(text.fingerprints(TRAIN, VALIDATION), champion.exposure.own).all()


def _share_new(text: TextFolder, champion: Record, objective: Objective) -> float:
    """Of the training examples. An edited document is not new, so spoiling a corpus in place is no slide."""
    sample = objective.examples(text, TRAIN, SAMPLED)
    return len(objective.unseen(sample, champion.exposure.own)) / len(sample)


def _declines(groups: dict[str, Comparison]) -> Table | None:
    rows = [
        [name, str(each.texts), each.scores, f"{each.deficit / each.rival:.1%}"]
        for name, each in groups.items()
        if each.deficit > 0 and not each.is_tie(CLEARLY_WORSE)
    ]
    note = f"Each is over {CLEARLY_WORSE:.0%} worse than under the champion before, with an interval clear of zero."
    return Table("What got worse", [["speaker or era", "on", "score", "worse by"], *rows], note) if rows else None
