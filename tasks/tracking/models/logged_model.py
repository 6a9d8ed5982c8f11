"""Package trained weights as an MLflow model that runs where Hustings is not installed."""

import platform
import shutil
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

from transformer.config import Decoding, Sampling
from transformer.formats import checksums

from ..artifact_names import WEIGHTS
from ..lineage import TRANSFORMER, code_hash
from ..runs import Run

REQUIREMENTS = ("mlflow", "numpy", "onnx", "onnxruntime", "pyarrow", "safetensors", "tokenizers", "torch")
PARAMETER_TYPES = {int: "long", float: "double", str: "string"}


def log_model(run: Run, is_translator: bool) -> str:
    """Log the run's weights with the code that runs them, and return the model's URI."""
    # Python imports a name once. A name for each version of the code lets two share a process.
    package = f"transformer_{code_hash(TRANSFORMER)}"
    with TemporaryDirectory() as folder, run.weights() as weights, mlflow.start_run(run.id):
        code = shutil.copytree(TRANSFORMER, Path(folder, package), ignore=shutil.ignore_patterns("__pycache__"))
        checksums.record_all(Path(code))
        return mlflow.pyfunc.log_model(
            name="model",
            python_model=str(Path(__file__).with_name("served_model.py")),
            artifacts={WEIGHTS: str(weights)},
            code_paths=[str(code)],
            model_config={"package": package},
            signature=_signature(Decoding if is_translator else Sampling),
            input_example=["Good morning." if is_translator else "My fellow citizens"],
            conda_env=_environment(),
        ).model_uri


def _environment() -> dict[str, Any]:
    """Given only the requirements, MLflow would warn in an environment that has no pip, as uv's have not."""
    # Without the "+cpu" of a torch build, which a plain package index does not have.
    requirements = [f"{name}=={version(name).partition('+')[0]}" for name in REQUIREMENTS]
    dependencies = [f"python={platform.python_version()}", "pip", {"pip": requirements}]
    return {"name": "mlflow-env", "channels": ["conda-forge"], "dependencies": dependencies}


def _signature(options: type) -> ModelSignature:
    """It names no input, because MLflow would silently cut a table down to the columns that it names."""
    parameters = [ParamSpec(each.name, PARAMETER_TYPES[type(each.default)], each.default) for each in fields(options)]
    return ModelSignature(None, Schema([ColSpec("string")]), ParamSchema(parameters))
