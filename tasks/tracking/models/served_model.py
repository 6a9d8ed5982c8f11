"""The wrapper that MLflow stores and runs. It needs only MLflow and the copy of `transformer` beside it."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.protos.databricks_pb2 import INVALID_PARAMETER_VALUE
from mlflow.pyfunc import PythonModel, PythonModelContext
from mlflow.types.type_hints import TypeFromExample


class RequestError(MlflowException, ValueError):
    """MLflow's server hides the message of any exception but its own."""


class ServedModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        package = context.model_config["package"]
        self.checked_texts = import_module(f"{package}.serving").checked_texts
        self.user_error = import_module(f"{package}.errors").UserError
        self.model = import_module(f"{package}.models").load(Path(context.artifacts["weights"]))

    # With the hint `list[str]`, MLflow would replace the signature with one that has no parameters.
    def predict(self, context: Any, model_input: TypeFromExample, params: dict[str, Any] | None = None) -> list[str]:
        options = params or {}
        with self.explaining_mistakes():
            return self.model(self.checked_texts(self.model, model_input, options), **options)

    def predict_stream(self, context: Any, model_input: Any, params: dict[str, Any] | None = None) -> Iterator[str]:
        options = params or {}
        with self.explaining_mistakes():
            texts = self.checked_texts(self.model, model_input, options)
            if len(texts) != 1:
                raise self.user_error(f"predict_stream takes one text, not {len(texts)}.")
            yield from self.model.piece_by_piece(texts[0], **options)

    @contextmanager
    def explaining_mistakes(self) -> Iterator[None]:
        try:
            yield
        except self.user_error as error:
            raise RequestError(str(error), INVALID_PARAMETER_VALUE) from None


set_model(ServedModel())
