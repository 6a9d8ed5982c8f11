"""Package trained weights as an MLflow model that runs where Hustings is not installed."""

import shutil
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

from transformer.config import Decoding, Sampling

from .artifact_names import WEIGHTS
from .lineage import TRANSFORMER, code_hash
from .runs import Run

REQUIREMENTS = ("mlflow", "numpy", "onnx", "onnxruntime", "pyarrow", "safetensors", "tokenizers", "torch")
PARAMETER_TYPES = {int: "long", float: "double", str: "string"}


def log_model(run: Run, is_translator: bool) -> str:
    """Log the run's weights with the code that runs them, and return the model's URI."""
    # Python imports a name once. A name for each version of the code lets two share a process.
    package = f"transformer_{code_hash(TRANSFORMER)}"
    with TemporaryDirectory() as folder, run.downloaded(WEIGHTS) as weights, mlflow.start_run(run.id):
        code = shutil.copytree(TRANSFORMER, Path(folder, package), ignore=shutil.ignore_patterns("__pycache__"))
        return mlflow.pyfunc.log_model(
            name="model",
            python_model=str(Path(__file__).with_name("served_model.py")),
            artifacts={WEIGHTS: str(weights)},
            code_paths=[str(code)],
            model_config={"package": package},
            signature=_signature(Decoding if is_translator else Sampling),
            input_example=["Good morning." if is_translator else "My fellow citizens"],
            # Without the "+cpu" of a torch build, which a plain package index does not have.
            pip_requirements=[f"{name}=={version(name).partition('+')[0]}" for name in REQUIREMENTS],
        ).model_uri


def _signature(options: type) -> ModelSignature:
    texts = Schema([ColSpec("string")])  # with a column name, a list of prompts would arrive as one row
    parameters = [ParamSpec(each.name, PARAMETER_TYPES[type(each.default)], each.default) for each in fields(options)]
    return ModelSignature(texts, texts, ParamSchema(parameters))
