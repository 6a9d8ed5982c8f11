"""Package trained weights as an MLflow model that runs where Hustings is not installed."""

import platform
import shutil
from contextlib import suppress
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import mlflow
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

from transformer.formats import checksums
from transformer.formats.model_folder import read_settings
from transformer.hub import BASE_FOLDER

from ..artifacts import WEIGHTS, path_of
from ..lineage import TRANSFORMER, code_hash
from ..runs import Run
from ..store import connect

REQUIREMENTS = ("mlflow", "numpy", "onnx", "onnxruntime", "pyarrow", "safetensors", "tokenizers", "torch")
PRETRAINED_REQUIREMENTS = ("huggingface-hub", "peft", "sentencepiece", "transformers")
PARAMETER_TYPES = {int: "long", float: "double", str: "string"}


def log_model(run: Run, weights: Path, options: type, example: str) -> None:
    """Log the weights with the code that runs them. `options` is the dataclass of the settings that it takes."""
    # Python imports a name once. A name for each version of the code lets two share a process.
    package = f"transformer_{code_hash(TRANSFORMER)}"
    is_pretrained = "pretrained" in read_settings(weights)
    connect(run.workspace)
    with TemporaryDirectory() as folder, mlflow.start_run(run.id):
        code = shutil.copytree(TRANSFORMER, Path(folder, package), ignore=shutil.ignore_patterns("__pycache__"))
        checksums.record_all(Path(code))
        logged = (_log_untried if is_pretrained else mlflow.pyfunc.log_model)(
            name="model",
            python_model=str(Path(__file__).with_name("served_model.py")),
            artifacts={WEIGHTS: str(weights)},
            code_paths=[str(code)],
            model_config={"package": package},
            signature=_signature(options),
            input_example=[example],
            conda_env=_environment(is_pretrained),
        )
    run.client.update_run(run.id, "RUNNING")  # leaving the block marked it as finished
    run.update(model_id=logged.model_id)
    if stored := path_of(run.weights_uri):
        _share_base_weights(stored)


def _log_untried(**options: Any) -> Any:
    """MLflow would load the model again to run the example, which takes a large one half a minute.

    `Model.log` can skip that, but it hands the option on to the flavor, and pyfunc's does not take it.
    """

    def save_model(validate_serving_input: bool, **rest: Any) -> None:
        mlflow.pyfunc.save_model(**rest)

    flavor = SimpleNamespace(save_model=save_model, __name__=mlflow.pyfunc.__name__)
    return Model.log(None, flavor, validate_serving_input=False, **options)


def _share_base_weights(weights: Path) -> None:
    """Versions whose base is not on the hub each hold it. On one disk, their copies become links to one file."""
    logged_models, within = weights.parents[3], weights.relative_to(weights.parents[2])
    for file in (weights / BASE_FOLDER).glob("*.safetensors"):
        own = checksums.sha256(file)
        others = logged_models.glob(f"*/{within.as_posix()}/{BASE_FOLDER}/{file.name}")
        listed = (each for each in others if each != file and own in checksums.listed(each.parents[1]).values())
        with suppress(OSError):  # some file systems have no links
            if twin := next((each for each in listed if checksums.sha256(each) == own), None):
                link = file.with_name(f".partial-{file.name}")
                link.hardlink_to(twin)
                link.replace(file)


def _environment(is_pretrained: bool) -> dict[str, Any]:
    """Given only the requirements, MLflow would warn in an environment that has no pip, as uv's have not."""
    names = (*REQUIREMENTS, *PRETRAINED_REQUIREMENTS) if is_pretrained else REQUIREMENTS
    # Without the "+cpu" of a torch build, which a plain package index does not have.
    requirements = [f"{name}=={version(name).partition('+')[0]}" for name in names]
    dependencies = [f"python={platform.python_version()}", "pip", {"pip": requirements}]
    return {"name": "mlflow-env", "channels": ["conda-forge"], "dependencies": dependencies}


def _signature(options: type) -> ModelSignature:
    """It names no input, because MLflow would silently cut a table down to the columns that it names."""
    parameters = [ParamSpec(each.name, PARAMETER_TYPES[type(each.default)], each.default) for each in fields(options)]
    return ModelSignature(None, Schema([ColSpec("string")]), ParamSchema(parameters))
