"""The wrapper that MLflow stores and runs. It needs only MLflow and the copy of `transformer` beside it."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc import PythonModel, PythonModelContext
from mlflow.types.type_hints import TypeFromExample


class ServedModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        models = import_module(f"{context.model_config['package']}.models")
        self.model = models.load(Path(context.artifacts["weights"]))

    # With the hint `list[str]`, MLflow would replace the signature with one that has no parameters.
    def predict(self, context: Any, model_input: TypeFromExample, params: dict[str, Any] | None = None) -> list[str]:
        return self.model(model_input, **(params or {}))

    def predict_stream(self, context: Any, model_input: str, params: dict[str, Any] | None = None) -> Iterator[str]:
        yield from self.model.piece_by_piece(model_input, **(params or {}))


set_model(ServedModel())
