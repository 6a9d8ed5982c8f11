"""The child flow that a pool's worker runs for `ingest-train` or `sweep`."""

from dataclasses import replace
from typing import Any

from prefect import flow

from tasks.evaluate import evaluate, validate
from tasks.orchestration.flow_run import working_on
from tasks.orchestration.handover import Job, received
from tasks.orchestration.pools import device_on
from tasks.recipes.recipe import load_recipe
from tasks.tracking.runs import Run
from tasks.train import plan_of, train
from tasks.workspace.folders import Workspace


@flow(name="train-evaluate", persist_result=False)
def train_evaluate(
    job: Job, run_id: str, settings: dict[str, Any], folders: list[str], parent: str | None = None, pool: str = "cpu"
) -> None:
    """Train and score a run whose data is among its artifacts. Other flows start this one."""
    workspace = Workspace.current()
    recipe, run = load_recipe("", workspace.home, settings), Run(workspace, run_id)
    with working_on(workspace, recipe.name):
        recipe = replace(recipe, device=device_on(pool, recipe.device))
        data = received(run, folders, parent)
        if job == "plan":
            plan_of(recipe, data, run)
            return
        train(recipe, data, run)
        if job == "validate":
            validate(recipe, data, run)
        else:
            evaluate(recipe, data, run)
