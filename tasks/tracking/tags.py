"""What Hustings records of runs and versions, as typed values. Only this module knows them as MLflow's tags."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any, Self

from pydantic import TypeAdapter

SCORE_PREFIX = "test_"
_adapter: Callable[[type], TypeAdapter] = cache(TypeAdapter)


@dataclass(frozen=True)
class Tags:
    """Each field is a tag of the same name. A tag that was never set has its field's default."""

    @classmethod
    def from_tags(cls, tags: Mapping[str, str]) -> Self:
        return _adapter(cls).validate_python(dict(tags))

    @classmethod
    def tags_for(cls, **fields: Any) -> dict[str, str]:
        """In the order given, which is the order in which readers see them appear."""
        tags = replace(cls(), **fields).tags()
        return {name: tags[name] for name in fields}

    def tags(self) -> dict[str, str]:
        return {name: str(value) for name, value in asdict(self).items()}


@dataclass(frozen=True)
class Lineage(Tags):
    """What a model was made from. It goes on the run, and on the version."""

    key: str = ""
    """Runs with one key would repeat each other."""
    source: str = ""
    data_hash: str = ""
    data_characters: int = 0
    recipe: str = ""
    """Every setting, as JSON."""
    recipe_hash: str = ""
    """Of the settings and the budget."""
    direction: str = ""
    """A translator's, such as "en to fr"."""
    folders: str = ""
    """Those in data/ that it was made from, which `prune` keeps."""
    tokenizer_hash: str = ""
    parent: str = ""
    """The model that it was started from, if any. It is no part of the key."""
    code_version: str = ""
    prefect_flow_run_id: str = ""
    forgotten: str = ""
    """A name for all that had been forgotten when its corpus was made."""

    @property
    def model(self) -> str:
        return json.loads(self.recipe)["name"]

    @property
    def text_folder(self) -> str:
        return self.folders.partition(" ")[0]

    @property
    def raw_folders(self) -> list[str]:
        return self.folders.split()[2:]


@dataclass(frozen=True)
class RunState(Tags):
    """How far a run has come. A stage sets its tag last, so that work which was cut off is done again."""

    plan: str = ""
    """The training plan, as JSON."""
    checkpoint_step: int = 0
    model_id: str = ""
    """Of the logged model that holds its weights."""
    trained: bool = False
    is_parent: bool = False
    """Whether its model is the pretrained one that it started from, unchanged."""
    validated: str = ""
    """For a sweep's trial, a hash of the validation texts that it was scored on."""
    evaluated: bool = False
    caveat: str = ""
    verdict: str = ""
    """The alias that the gate gave its version."""
    attended_by: str = ""
    """The Prefect flow run that last worked on it."""
    sweep: str = ""
    """For a sweep's own run, its key."""
    winner: str = ""
    """For a sweep's own run, the run of its best trial."""
    has_fingerprints: bool = False
    """For a run of `forget`."""


@dataclass(frozen=True)
class VersionState(Tags):
    """What the gate, `promote` and `rollback` made of a version."""

    verdict: str = ""
    reason: str = ""
    caveat: str = ""
    difference: float | None = None
    """Its score less its rival's. The next two are the 95% interval."""
    interval_low: float | None = None
    interval_high: float | None = None
    shortfall: float = 0.0
    """By how much it trailed the best champion so far, when it was promoted."""
    restored: bool = False
    """Whether a rollback made it champion."""
    replaced: int | None = None
    rules: str = ""
    """A name for the gate's settings at its verdict. It is empty for the defaults."""
    read_forgotten: bool = False
    """Whether it has read text that was forgotten since. It is deleted as soon as it is not the champion."""


@dataclass(frozen=True)
class ModelState(Tags):
    """Who hears of a model. It goes on the experiment, which exists before any version does.

    A URL is a secret, so these have the names of the Prefect blocks that hold them, with spaces between.
    """

    schedule_notify: str = ""
    notify: str = ""
    """Those of its latest run that was not the schedule's."""
    undelivered: str = ""
    """Those that did not take their latest message."""
    undelivered_at: str = ""
    screened: str = ""
    """A name for what screening had left out, when it was last announced."""

    @property
    def urls(self) -> list[str]:
        return list(dict.fromkeys(f"{self.schedule_notify} {self.notify}".split()))


def scores_in(values: Mapping[str, Any]) -> dict[str, float]:
    """The test scores among a run's metrics or a version's tags."""
    return {name.removeprefix(SCORE_PREFIX): float(values[name]) for name in values if name.startswith(SCORE_PREFIX)}


def as_test_scores(scores: Mapping[str, float]) -> dict[str, float]:
    return {SCORE_PREFIX + name: score for name, score in scores.items()}
