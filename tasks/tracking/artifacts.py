"""What a run keeps among its artifacts, and how artifacts are fetched."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from transformer.errors import DamagedError, UserError, require

from ..workspace.folders import Workspace

WEIGHTS = "weights"  # the folder of the trained model
RECIPE = "recipe.yaml"
CORPUS = "corpus.json"
EVALUATION = "evaluation.json"
SCORES = "test_scores.json"  # each test example's, for the gate
FINDINGS = "findings.json"  # for the report
CHANGES = "changes.json"  # since the champion: the corpus, and what got worse
REPORT = "report.html"
TRIALS = "trials.json"  # of a sweep
INPUTS = "inputs"  # the folder of data for a pool's worker


def path_of(uri: str) -> Path | None:
    return Path.from_uri(uri) if uri.startswith("file:") else None


@contextmanager
def fetched(workspace: Workspace, uri: str, beside: Path | None = None) -> Iterator[Path]:
    """A file or folder: in place if it is on this disk, and otherwise downloaded for the length of the block."""
    if path := path_of(uri):
        require(path.exists() or workspace.database, f"{path} is not on this machine. Have MLflow serve its artifacts.")
        if not path.exists():
            raise DamagedError(f"{path} is missing.")
        yield path
        return

    from mlflow.artifacts import download_artifacts
    from mlflow.exceptions import MlflowException

    with TemporaryDirectory(prefix=".partial-", dir=beside, ignore_cleanup_errors=True) as folder:
        try:
            path = Path(download_artifacts(uri, dst_path=folder))
        except MlflowException as error:
            if error.error_code == "RESOURCE_DOES_NOT_EXIST":  # a server that is away is no sign of damage
                raise DamagedError(f"{uri} is missing.") from None
            raise UserError(f"{uri} cannot be read. {error}") from None
        try:
            yield path
        except DamagedError as error:
            raise DamagedError(error.problem.replace(str(path).rstrip("/"), uri)) from None


@contextmanager
def remedied_by(remedy: str, context: str = "") -> Iterator[None]:
    """Say what to do about any damage that is found within the block."""
    try:
        yield
    except DamagedError as error:
        raise DamagedError(context + error.problem, remedy) from None
