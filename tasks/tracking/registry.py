"""A registered model's versions, and who is champion. Callers hold the alias lock while they move one."""

from dataclasses import dataclass

import mlflow
from mlflow.entities.model_registry import ModelVersion, RegisteredModel

from transformer.errors import UserError, require

from ..recipes.model_names import CHALLENGER, CHAMPION, MODEL_NAME, check_model_name
from ..recipes.recipe import nearest
from .store import connect, is_empty, unless_forbidden

PREDECESSORS = "predecessors"  # a model's tag: the champions that `rollback` would restore, latest last
MOST_PREDECESSORS = 500  # a tag holds 5,000 characters


def model_names() -> list[str]:
    """A shared registry may hold other people's models, under names that Hustings cannot use. They are left out."""
    if is_empty():
        return []
    connect()
    return sorted(model.name for model in mlflow.search_registered_models() if MODEL_NAME.fullmatch(model.name))


@dataclass(frozen=True)
class Registry:
    name: str

    def __post_init__(self) -> None:
        check_model_name(self.name)  # it goes into search queries

    def versions(self) -> list[ModelVersion]:
        found = [] if is_empty() else connect().search_model_versions(f"name = '{self.name}'")
        return sorted(found, key=lambda version: int(version.version))

    def aliases(self) -> dict[str, int]:
        model = self._model()
        aliases = {alias: int(number) for alias, number in model.aliases.items()} if model else {}
        if aliases.get(CHALLENGER, 0) == aliases.get(CHAMPION):  # promoted by someone who may not delete an alias
            del aliases[CHALLENGER]
        return aliases

    def version(self, which: int | str) -> ModelVersion:
        """By number or by alias."""
        versions = {int(version.version): version for version in self.versions()}
        if not versions:
            hint = nearest(self.name, model_names())
            raise UserError(f"There is no model '{self.name}'.{hint} `hustings models` lists them.")
        number = self.aliases().get(which) if isinstance(which, str) else which
        if number not in versions:
            latest = max(versions)
            raise UserError(
                f"{self.name} has no {'version ' * isinstance(which, int)}{which}. Its latest version is "
                f"{self.name}/{latest}, which `hustings promote {self.name} {latest}` makes the champion."
            )
        return versions[number]

    def of_run(self, run_id: str) -> ModelVersion | None:
        return next((version for version in self.versions() if version.run_id == run_id), None)

    def add(self, model_uri: str, run_id: str, tags: dict[str, str]) -> ModelVersion:
        if self._model() is None:
            connect().create_registered_model(self.name)
        model_id = model_uri.removeprefix("models:/")
        return connect().create_model_version(self.name, model_uri, run_id, tags=tags, model_id=model_id)

    def tag(self, number: int, **tags: object) -> None:
        for name, value in tags.items():
            connect().set_model_version_tag(self.name, str(number), name, str(value))

    def mark_challenger(self, number: int) -> None:
        connect().set_registered_model_alias(self.name, CHALLENGER, str(number))

    def promote(self, number: int, shortfall: float = 0.0) -> None:
        """Make it the champion. `shortfall` is how far it trails the best champion so far."""
        self.version(number)
        replaced = self.aliases().get(CHAMPION)
        if replaced == number:
            return
        self.tag(number, shortfall=shortfall, restored=False)
        if replaced:
            self.tag(number, replaced=replaced)
            self._set_predecessors([*self.predecessors(), replaced])
        self._crown(number)

    def rollback(self) -> int:
        """Restore the champion before this one, and return its number."""
        self.version(CHAMPION)
        predecessors = self.predecessors()
        require(predecessors, f"{self.name} has no earlier champion. `hustings promote` picks any version.")
        *earlier, restored = predecessors
        self.tag(restored, restored=True)
        self._crown(restored)
        self._set_predecessors(earlier)
        return restored

    def _crown(self, number: int) -> None:
        was_challenger = self.aliases().get(CHALLENGER) == number
        connect().set_registered_model_alias(self.name, CHAMPION, str(number))
        if was_challenger:
            with unless_forbidden():
                connect().delete_registered_model_alias(self.name, CHALLENGER)

    def predecessors(self) -> list[int]:
        """The earlier champions, latest last."""
        model, existing = self._model(), {int(version.version) for version in self.versions()}
        recorded = model.tags.get(PREDECESSORS, "").split() if model else []
        numbers = [number for number in map(int, recorded) if number in existing]
        # The champion is last only if a promotion or a rollback was cut off half way.
        return numbers[:-1] if numbers[-1:] == [self.aliases().get(CHAMPION)] else numbers

    def _set_predecessors(self, numbers: list[int]) -> None:
        connect().set_registered_model_tag(self.name, PREDECESSORS, " ".join(map(str, numbers[-MOST_PREDECESSORS:])))

    def _model(self) -> RegisteredModel | None:
        found = connect().search_registered_models(f"name = '{self.name}'")
        return connect().get_registered_model(self.name) if found else None
