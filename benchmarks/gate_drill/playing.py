"""Put a model on a schedule, change its source, and have the worker take the schedule's run."""

import json
import subprocess
import sys
import time
from dataclasses import dataclass, field
from random import Random

from prefect import get_client

from tasks.corpus.pairs.pair import Pair
from tasks.corpus.selection import OUTLIER
from tasks.corpus.splits import TEST
from tasks.corpus.text_folder import TextFolder
from tasks.forgetting.deletion import delete_run
from tasks.objectives import objective_of
from tasks.orchestration.flow_labels import SCHEDULED
from tasks.orchestration.states import reason_for
from tasks.recipes.recipe import recorded_recipe
from tasks.tracking.models.corpora import text_of
from tasks.tracking.models.loading import load_model
from tasks.tracking.registry import Registry, Version
from tasks.workspace.folders import Workspace
from transformer.tokens.steering import Passage

from .material import Case, Material, Rows, Scene

SEEDS = (1, 2)  # beside the champion's own


@dataclass(frozen=True)
class Result:
    case: Case
    is_promoted: bool
    worse_by: float | None
    """On the clean set, as a share of the champion's score. None if nothing was trained."""
    screened: int
    message: str


@dataclass
class Player:
    workspace: Workspace
    material: Material
    name: str
    rows: Rows
    size: int
    clean: Rows
    steps: int
    settings: list[str]
    _scheduled: dict[str, list[str]] = field(default_factory=dict)

    def noise(self) -> float:
        """The range of three seeds' scores on the clean set, as a share of the first."""
        champion = self._champion(self.name, self.rows[: self.size])
        gaps = [0.0]
        for seed in SEEDS:
            self._retrain(self.name, self.rows[: self.size], f"--set=seed={seed}")
            gaps.append(self._worse_by(Registry(self.workspace, self.name).versions()[-1], champion, self.clean))
            self._restore(champion)
        return max(gaps) - min(gaps)

    def play(self, case: Case, number: int) -> Result:
        """Every case starts from the same champion, unless it has a first source of its own."""
        name, before = (
            (f"{self.name}-{number}", case.first(self.rows)) if case.first else (self.name, self.rows[: self.size])
        )
        champion, registry = self._champion(name, before), Registry(self.workspace, name)
        tests = [_as_row(row) for row in text_of(champion.run).rows(TEST)]
        source = case.source(Scene(self.material, before, self.rows[self.size :], tests, Random(number)))

        folders = set(self.workspace.text.iterdir())
        message = self._retrain(name, source, budget=case.budget)
        screened = sum(len(TextFolder(each).dropped(OUTLIER)) for each in set(self.workspace.text.iterdir()) - folders)
        latest, clean = registry.versions()[-1], case.clean(self.clean, source) if case.clean else self.clean
        worse_by = self._worse_by(latest, champion, clean) if latest.number != champion.number else None
        result = Result(case, registry.champion().number != champion.number, worse_by, screened, message)
        self._restore(champion)
        return result

    def _champion(self, name: str, source: Rows) -> Version:
        if not Registry(self.workspace, name).champion():
            self._retrain(name, source)
        return Registry(self.workspace, name).version("champion")

    def _retrain(self, name: str, source: Rows, *more: str, budget: float = 1) -> str:
        """The run is made as the scheduler makes one, with its tag, instead of waiting for the clock."""
        file = self.workspace.home / f"{name}.json"
        file.write_text(json.dumps(source), encoding="utf-8")
        options = [
            "--name",
            name,
            "--source",
            str(file),
            "--steps",
            str(round(budget * self.steps)),
            *self.settings,
            *more,
        ]
        if self._scheduled.get(name) != options:
            command = [sys.executable, "-m", "hustings", "schedule", *options, "--cron", "0 0 29 2 *"]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            self._scheduled[name] = options
        with get_client(sync_client=True) as client:
            deployment = client.read_deployment_by_name(f"ingest-train/schedule-{name}")
            run = client.create_flow_run_from_deployment(deployment.id, tags=[SCHEDULED])
            while not (state := client.read_flow_run(run.id).state).is_final():
                time.sleep(1)
        return reason_for(state)

    def _worse_by(self, version: Version, champion: Version, clean: Rows) -> float:
        objective = objective_of(recorded_recipe(champion.lineage.recipe))
        examples = [_as_example(row) for row in clean]
        ours, theirs = (
            objective.score(load_model(self.workspace, str(each), "cpu"), examples)[0] for each in (version, champion)
        )
        return (ours.score / theirs.score - 1) * (-1 if ours.metric.higher_is_better else 1)

    def _restore(self, champion: Version) -> None:
        registry = Registry(self.workspace, champion.name)
        registry.promote(champion.number)
        for version in registry.versions():
            if version.number != champion.number:
                delete_run(version.run, version)


def _as_example(row: dict[str, str]) -> Passage | Pair:
    return Pair(row["en"], row["fr"]) if "en" in row else Passage(row["text"], row["speaker"], int(row["date"][:4]))


def _as_row(stored: dict[str, str]) -> dict[str, str]:
    return {"en": stored["source"], "fr": stored["target"]} if "source" in stored else {"text": stored["text"]}
