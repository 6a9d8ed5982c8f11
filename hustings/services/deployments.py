"""Tell a Prefect server about the work pools and the flow."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tasks.workspace import Workspace
from transformer.errors import require

POOLS = ("cpu", "gpu")


def create_pools() -> None:
    from prefect import get_client
    from prefect.client.schemas.actions import WorkPoolCreate
    from prefect.exceptions import ObjectAlreadyExists
    from prefect.workers.process import ProcessWorker

    template = ProcessWorker.get_default_base_job_template()
    with get_client(sync_client=True) as client:
        for name in POOLS:
            with suppress(ObjectAlreadyExists):
                client.create_work_pool(WorkPoolCreate(name=name, type="process", base_job_template=template))


def deploy(workspace: Workspace) -> None:
    # A wheel has prefect.yaml inside the package, and a checkout has it beside the package.
    package = Path(__file__).parents[1]
    file = next(path for folder in (package, package.parent) if (path := folder / "prefect.yaml").exists())
    command = [sys.executable, "-m", "prefect", "--no-prompt", "deploy", "--all", "--prefect-file", str(file)]
    log = workspace.services / "deploy.log"
    with log.open("wb") as output:
        finished = subprocess.run(command, cwd=workspace.services, stdout=output, stderr=output, check=False)
    require(finished.returncode == 0, f"Deploying {file} failed. See {log}.")
