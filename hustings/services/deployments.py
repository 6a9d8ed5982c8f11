"""Tell a Prefect server about the work pools and the flows."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tasks.orchestration.pools import POOLS
from tasks.workspace.folders import Workspace
from transformer.errors import require


def deploy(workspace: Workspace, unless_deployed: bool = False) -> None:
    """Deploy prefect.yaml. A schedule that was switched on or off stays so."""
    from prefect import get_client
    from prefect.client.schemas.actions import WorkPoolCreate
    from prefect.exceptions import ObjectAlreadyExists
    from prefect.workers.process import ProcessWorker

    from .flow_runs import named

    with get_client(sync_client=True) as client:
        if unless_deployed and client.read_deployments(flow_filter=named(("train-evaluate",))):
            return
        template = ProcessWorker.get_default_base_job_template()
        for name in POOLS:
            with suppress(ObjectAlreadyExists):
                client.create_work_pool(WorkPoolCreate(name=name, type="process", base_job_template=template))

        before = client.read_deployments(flow_filter=named())
        was_active = {(each.id, schedule.slug): schedule.active for each in before for schedule in each.schedules}
        _run_prefect_deploy(workspace)
        for each in client.read_deployments(flow_filter=named()):
            for schedule in each.schedules:
                if was_active.get((each.id, schedule.slug), schedule.active) != schedule.active:
                    client.update_deployment_schedule(each.id, schedule.id, active=not schedule.active)


def _run_prefect_deploy(workspace: Workspace) -> None:
    # A wheel has prefect.yaml inside the package, and a checkout has it beside the package.
    package = Path(__file__).parents[1]
    file = next(path for folder in (package, package.parent) if (path := folder / "prefect.yaml").exists())
    command = [sys.executable, "-m", "prefect", "--no-prompt", "deploy", "--all", "--prefect-file", str(file)]
    workspace.make_services_folder()
    log = workspace.services / "deploy.log"
    with log.open("wb") as output:
        finished = subprocess.run(command, cwd=workspace.services, stdout=output, stderr=output, check=False)
    require(finished.returncode == 0, f"Deploying {file} failed. See {log}.")
