"""Delete what no run needs, and what must not be kept."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from tasks.metrics.wording import counted
from tasks.workspace.console import console
from tasks.workspace.folders import Workspace
from transformer.errors import require

from ..options import Settings, overrides
from .corpus import paths_of

if TYPE_CHECKING:
    from tasks.forgetting.plan import Plan
    from tasks.recipes.recipe import Recipe

MOST_NAMED = 20


def prune(*, dry_run: bool = False, yes: bool = False) -> None:
    """Show, then delete, old downloads, text, tokens and checkpoints. Every version's weights stay.

    Args:
        dry_run: Only show them.
        yes: Do not ask first. Only a terminal is asked.
    """
    from rich.filesize import decimal

    from tasks.tracking.pruning import prunable, remove, size_of

    workspace = Workspace.current()
    sizes = {path: size_of(path) for path in prunable(workspace)}
    for path, size in sizes.items():
        print(f"{decimal(size):>10}  {_shown(path, workspace)}")
    total = decimal(sum(sizes.values()))

    if not sizes:
        print("There is nothing to prune.")
    elif dry_run or not (yes or not sys.stdin.isatty() or _agrees(f"Delete these {total}?")):
        print(f"Nothing was deleted. Pruning would free {total}.")
    else:
        # A run may have begun while the question stood.
        freed = [path for path in prunable(workspace) if path in sizes]
        for path in freed:
            remove(path)
        print(f"Freed {decimal(sum(sizes[path] for path in freed))}.")


def forget(
    name: str,
    source: Annotated[str, Parameter(help="The documents or pairs to forget: a file, an archive, a folder or a URL.")],
    /,
    *more: Annotated[str, Parameter(help="Further sources, such as the other of two aligned files.")],
    dry_run: bool = False,
    yes: bool = False,
    settings: Settings = (),
) -> None:
    """Remove documents or pairs from the workspace for good, with every version that has read them.

    Args:
        name: A model that had them in its corpus. SOURCE is read as its corpus is.
        dry_run: Only show what would be done.
        yes: Do not ask first.
    """
    from tasks.forgetting.erasure import carry_out
    from tasks.forgetting.plan import Plan
    from tasks.objectives import objective_of
    from tasks.orchestration.locks import alias_lock, run_lock
    from tasks.tracking.store import model_states

    from ..services.prefect_client import connect_to_prefect

    workspace = Workspace.current()
    recipe = _latest_recipe(workspace, name)
    reading = recipe.changed(overrides(settings) | {"source": [source, *more]}, Path.cwd())
    examples = list(objective_of(reading).read_whole(paths_of(workspace, reading)).examples)
    is_users_prefect = bool(os.environ.get("PREFECT_API_URL"))  # before connecting sets it
    if not workspace.database:  # with a remote registry, the locks are Prefect's
        connect_to_prefect(workspace)
    with ExitStack() as locks:
        # A run of any model could be learning the text.
        for model in () if dry_run else sorted(model_states(workspace)):
            locks.enter_context(run_lock(workspace, model))
            locks.enter_context(alias_lock(workspace, model))
        plan = Plan(workspace, recipe, examples)
        print(*_described(plan, is_users_prefect), sep="\n")
        if dry_run:
            print("Nothing was changed.")
            return
        require(yes or _agrees("This cannot be undone. Go ahead?"), "Nothing was changed. --yes goes ahead unasked.")
        carry_out(plan)
    print("They are forgotten.", *(f"Retrain {each.name}, to replace {each}." for each in plan.champions))


def _latest_recipe(workspace: Workspace, name: str) -> Recipe:
    from tasks.recipes.model_names import check_model_name
    from tasks.recipes.recipe import recorded_recipe
    from tasks.tracking.runs import Run
    from tasks.tracking.store import has_experiment

    check_model_name(name)
    lineages = Run.lineages_from(workspace, name, "") if has_experiment(workspace, name) else []
    require(lineages, f"There is no model '{name}'. `hustings models` lists them.")
    return recorded_recipe(lineages[0].recipe)


def _described(plan: Plan, is_users_prefect: bool) -> Iterator[str]:
    from tasks.forgetting.erasure import written_reports

    workspace, unit, found = plan.workspace, plan.objective.UNIT, list(plan.found.values())
    yield f"Forget {counted(len(plan.examples), unit)}. Only fingerprints stay, by which later runs drop them."
    yield f"The corpora in this workspace have {counted(len(found), unit)} with that text{':' if found else '.'}"
    yield from (f"  {each.name}" for each in found[:MOST_NAMED])
    if len(found) > MOST_NAMED:
        yield f"  and {len(found) - MOST_NAMED:,} more"

    doomed = [version or f"a run of {run.lineage.model} with no version" for run, version in plan.deleted.items()]
    files = [_shown(path, workspace) for path in (*plan.folders, *written_reports(plan))]
    yield from _listed("Delete these, which have read the text or descend from one that has:", doomed)
    yield from _listed("Keep these champions until a run replaces them, with `status` failing:", plan.champions)
    yield from _listed("Delete these files, which hold the text or may:", files)
    yield "Blank out any quotation in the other runs' scores, samples, verdicts and reports, and in the logs."

    beyond = ["your own source, and the file that you named", "exported models, and reports that were saved elsewhere"]
    beyond += ["notifications that were sent, and your backups"]
    if not workspace.database:
        beyond += ["the MLflow server's backups, and other machines' workspaces: run this command on each"]
    if is_users_prefect:
        beyond += ["the logs and summaries on your Prefect server"]
    yield from _listed("Out of reach:", beyond)


def _listed(title: str, lines: Sequence[object]) -> list[str]:
    return [title, *(f"  {line}" for line in lines)] if lines else []


def _shown(path: Path, workspace: Workspace) -> Path:
    return path.relative_to(workspace.home) if path.is_relative_to(workspace.home) else path


def _agrees(question: str) -> bool:
    sys.stdout.flush()
    console.print(f"{question} [y/N] ", end="")
    return sys.stdin.readline().strip().lower() in ("y", "yes")
