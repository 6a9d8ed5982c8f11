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
        package, folder = context.model_config["package"], Path(context.artifacts["weights"])
        self.sampling = import_module(f"{package}.config").Sampling
        self.model = import_module(f"{package}.language_model").LanguageModel.load(folder)

    # With the hint `list[str]`, MLflow would replace the signature with one that has no parameters.
    def predict(self, context: Any, model_input: TypeFromExample, params: dict[str, Any] | None = None) -> list[str]:
        return self.model.generate(model_input, self.sampling(**(params or {})))

    def predict_stream(self, context: Any, model_input: str, params: dict[str, Any] | None = None) -> Iterator[str]:
        """One prompt, then its continuation piece by piece."""
        yield model_input
        for _, piece in self.model.stream([model_input], self.sampling(**(params or {}))):
            yield piece


set_model(ServedModel())
