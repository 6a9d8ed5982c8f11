"""A registered model's versions, and who is champion. Callers hold the alias lock while they move one."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

import mlflow
from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion, RegisteredModel

from transformer.errors import UserError, require

from ..recipes.model_names import CHALLENGER, CHAMPION, MODEL_NAME, check_model_name
from ..recipes.recipe import nearest
from ..workspace.folders import Workspace
from .runs import Run
from .store import connect, is_empty, unless_forbidden
from .tags import Lineage, VersionState, as_test_scores, scores_in

PREDECESSORS = "predecessors"  # a model's tag: the champions that `rollback` would restore, latest last
MOST_PREDECESSORS = 500  # a tag holds 5,000 characters


def registries(workspace: Workspace) -> list[Registry]:
    """A shared store may hold other people's models, under names that Hustings cannot use. They are left out."""
    if is_empty(workspace):
        return []
    connect(workspace)
    names = sorted(model.name for model in mlflow.search_registered_models())
    return [Registry(workspace, name) for name in names if MODEL_NAME.fullmatch(name)]


@dataclass(frozen=True)
class Version:
    name: str
    number: int
    run: Run
    registered: datetime
    lineage: Lineage
    state: VersionState
    scores: dict[str, float]

    @classmethod
    def of(cls, workspace: Workspace, found: ModelVersion) -> Self:
        tags = found.tags if "data_hash" in found.tags else {}  # other people's tags can hold anything
        run, registered = (
            Run(workspace, found.run_id or ""),
            datetime.fromtimestamp(found.creation_timestamp / 1000, UTC),
        )
        typed = Lineage.from_tags(tags), VersionState.from_tags(tags), scores_in(tags)
        return cls(found.name, int(found.version), run, registered, *typed)

    def __str__(self) -> str:
        return f"{self.name}/{self.number}"


@dataclass(frozen=True)
class Registry:
    workspace: Workspace
    name: str

    def __post_init__(self) -> None:
        check_model_name(self.name)  # it goes into search queries

    @property
    def client(self) -> MlflowClient:
        return connect(self.workspace)

    def versions(self) -> list[Version]:
        found = [] if is_empty(self.workspace) else self.client.search_model_versions(f"name = '{self.name}'")
        return sorted((Version.of(self.workspace, each) for each in found), key=lambda version: version.number)

    def champion(self) -> Version | None:
        number = self.aliases().get(CHAMPION)
        return self.version(number) if number else None

    def aliases(self) -> dict[str, int]:
        model = self._model()
        aliases = {alias: int(number) for alias, number in model.aliases.items()} if model else {}
        if aliases.get(CHALLENGER, 0) == aliases.get(CHAMPION):  # promoted by someone who may not delete an alias
            del aliases[CHALLENGER]
        return aliases

    def version(self, which: int | str) -> Version:
        """By number or by alias."""
        versions = {version.number: version for version in self.versions()}
        if not versions:
            hint = nearest(self.name, [each.name for each in registries(self.workspace)])
            raise UserError(f"There is no model '{self.name}'.{hint} `hustings models` lists them.")
        number = self.aliases().get(which) if isinstance(which, str) else which
        if number not in versions:
            latest, missing = max(versions), which if isinstance(which, str) else f"version {which}"
            raise UserError(
                f"{self.name} has no {missing}. Its latest version is "
                f"{self.name}/{latest}, which `hustings promote {self.name} {latest}` makes the champion."
            )
        return versions[number]

    def of_run(self, run: Run) -> Version | None:
        return next((version for version in self.versions() if version.run.id == run.id), None)

    def add(self, run: Run) -> Version:
        """The run's logged model becomes a version, with the run's lineage and scores."""
        if self._model() is None:
            self.client.create_registered_model(self.name)
        state, scores = run.state, as_test_scores(scores_in(run.metrics))
        tags = run.lineage.tags() | VersionState.tags_for(caveat=state.caveat) | scores
        added = self.client.create_model_version(
            self.name, f"models:/{state.model_id}", run.id, tags=tags, model_id=state.model_id
        )
        return self.version(int(added.version))

    def update(self, number: int, **state: Any) -> None:
        """Set these fields of a version's `VersionState`, in this order."""
        for name, tag in VersionState.tags_for(**state).items():
            self.client.set_model_version_tag(self.name, str(number), name, tag)

    def mark_challenger(self, number: int) -> None:
        self.client.set_registered_model_alias(self.name, CHALLENGER, str(number))

    def promote(self, number: int, shortfall: float = 0.0) -> None:
        """Make it the champion. `shortfall` is how far it trails the best champion so far."""
        self.version(number)
        replaced = self.aliases().get(CHAMPION)
        if replaced == number:
            return
        self.update(number, shortfall=shortfall, restored=False)
        if replaced:
            self.update(number, replaced=replaced)
            self._set_predecessors([*self.predecessors(), replaced])
        self._set_champion(number)

    def rollback(self) -> int:
        """Restore the champion before this one, and return its number."""
        self.version(CHAMPION)
        predecessors = self.predecessors()
        require(predecessors, f"{self.name} has no earlier champion. `hustings promote` picks any version.")
        *earlier, restored = predecessors
        self.update(restored, restored=True)
        self._set_champion(restored)
        self._set_predecessors(earlier)
        return restored

    def _set_champion(self, number: int) -> None:
        was_challenger = self.aliases().get(CHALLENGER) == number
        self.client.set_registered_model_alias(self.name, CHAMPION, str(number))
        if was_challenger:
            with unless_forbidden():
                self.client.delete_registered_model_alias(self.name, CHALLENGER)

    def predecessors(self) -> list[int]:
        """The earlier champions, latest last."""
        model, existing = self._model(), {version.number for version in self.versions()}
        recorded = model.tags.get(PREDECESSORS, "").split() if model else []
        numbers = [number for number in map(int, recorded) if number in existing]
        # The champion is last only if a promotion or a rollback was cut off half way.
        return numbers[:-1] if numbers[-1:] == [self.aliases().get(CHAMPION)] else numbers

    def _set_predecessors(self, numbers: list[int]) -> None:
        self.client.set_registered_model_tag(self.name, PREDECESSORS, " ".join(map(str, numbers[-MOST_PREDECESSORS:])))

    def _model(self) -> RegisteredModel | None:
        found = self.client.search_registered_models(f"name = '{self.name}'")
        return self.client.get_registered_model(self.name) if found else None
