"""The stages that every flow starts with, and those that it ends with."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from tasks.convert import convert
from tasks.corpus.prepared import Prepared
from tasks.corpus.selection import OUTLIER
from tasks.corpus.text_folder import TextFolder
from tasks.download import download
from tasks.evaluate import evaluate
from tasks.forgetting.downloads import discard_unless_clean
from tasks.forgetting.record import Forgotten
from tasks.gate.admission import Admission
from tasks.gate.changes import Changes
from tasks.objectives import objective_of
from tasks.orchestration.flow_run import is_scheduled, running, working_on
from tasks.orchestration.handover import run_on_pool
from tasks.orchestration.locks import lock, run_lock
from tasks.orchestration.notifications import Notifier
from tasks.orchestration.outcome import Outcome
from tasks.orchestration.pools import local
from tasks.orchestration.progress import say
from tasks.orchestration.secret_urls import hide_parameters
from tasks.recipes.recipe import Recipe, load_recipe
from tasks.register import register
from tasks.tokenize import tokenize
from tasks.tracking.models.parents import parent_of
from tasks.tracking.runs import Run
from tasks.tracking.store import model_state, update_model_state
from tasks.train import train
from tasks.workspace.folders import Workspace
from tasks.workspace.outputs import digest


class Preparer:
    """The first three stages. Each source is fetched once, and the other two skip what exists."""

    def __init__(self, workspace: Workspace, force: bool = False) -> None:
        self.workspace, self.force, self.forgotten = workspace, force, Forgotten.load(workspace)
        self._copies: dict[tuple[str, ...], list[Path]] = {}

    def __call__(self, recipe: Recipe) -> Prepared:
        # Once something is forgotten, a run may delete a copy that another run would be reading.
        with lock(self.workspace, "downloads") if self.forgotten.runs else nullcontext():
            copies, text, evaluation_set = self._convert(recipe)
        parent = parent_of(self.workspace, recipe)
        tokens = tokenize(self.workspace, recipe, text, parent)
        return Prepared(self.workspace, text, tokens, parent, tuple(copies), evaluation_set, self.forgotten.key)

    def _convert(self, recipe: Recipe) -> tuple[list[Path], TextFolder, TextFolder | None]:
        sources = *recipe.source, *recipe.gate.gate_on
        if sources not in self._copies or not all(map(Path.exists, self._copies[sources])):
            self._copies[sources] = download(self.workspace, recipe)
        copies, texts = self._copies[sources], None
        try:
            texts = convert(Admission(self.workspace, recipe, self.forgotten), copies, self.force)
        finally:
            if self.forgotten.runs:
                discard_unless_clean(copies, texts or ())
        return copies, *texts


@contextmanager
def attending(workspace: Workspace, recipe: Recipe) -> Iterator[Notifier]:
    """Around a flow's work on a model: it waits its turn, and a failure is announced."""
    notifier = Notifier(workspace, recipe.name, recipe.notify)
    with notifier.reporting_failure(), working_on(workspace, recipe.name), run_lock(workspace, recipe.name):
        notifier.subscribe(is_scheduled())
        yield notifier


def recipe_of(workspace: Workspace, recipe: str, overrides: dict[str, Any] | None, **options: Any) -> Recipe:
    """A recipe that cannot be loaded is announced to the URLs among the flow's parameters."""
    hide_parameters()
    urls = options["notify"] or (overrides or {}).get("notify") or []
    with Notifier(workspace, options["name"] or recipe, [urls] if isinstance(urls, str) else urls).reporting_failure():
        return load_recipe(recipe, workspace.home, overrides, **options)


def announce_screening(recipe: Recipe, data: Prepared, notifier: Notifier) -> None:
    """Only once for the same texts, however many runs leave them out."""
    left_out = data.text.dropped(OUTLIER)
    if left_out:
        say(_screening(recipe, data))
    key = digest(sorted((each.name, each.characters) for each in left_out)) if left_out else ""
    if notifier.urls and key != model_state(data.workspace, recipe.name).screened:
        if left_out:
            notifier.send("warning", f"screening left data out of {recipe.name}", _screening(recipe, data))
        update_model_state(data.workspace, recipe.name, screened=key)


def _screening(recipe: Recipe, data: Prepared) -> str:
    return Changes.between(objective_of(recipe).UNIT, (None, None), (None, data.text)).screening()


def conclude(recipe: Recipe, data: Prepared, run: Run, pool: str | None, trained: bool) -> Outcome:
    """Each stage skips what is done, so after a pool's worker only `register` has work here."""
    if pool and not run.state.evaluated:
        with running(run):
            run_on_pool(pool, "evaluate", recipe, data, run)
    recipe = local(recipe, pool)
    train(recipe, data, run)
    evaluation = evaluate(recipe, data, run)
    registration = register(recipe, data, run)
    return Outcome(
        model=recipe.name,
        trained=trained,
        run_id=run.id,
        train_seconds=run.metrics["train_seconds"] if trained else 0.0,
        screening=_screening(recipe, data),
        **vars(registration),
        **vars(evaluation),
    )
