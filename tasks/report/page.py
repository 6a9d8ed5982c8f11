"""One self-contained HTML page that says whether a version is good, and why it was promoted or not.

It is made from what the run stored, so it needs neither the corpus nor the model.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from transformer.errors import require

from ..corpus.ledger import Drop
from ..metrics.tally import deciding_metric
from ..metrics.wording import describe
from ..recipes.recipe import task_of
from ..tracking.artifacts import CHANGES, CORPUS, FINDINGS, REPORT
from ..tracking.models.loading import registered_version
from ..tracking.registry import Registry, Version
from ..tracking.runs import Run
from ..tracking.tags import Lineage
from ..tracking.trials import Trial, table_of, trials_beside
from ..workspace.folders import Workspace
from . import plots
from .findings import Findings, Table
from .reproducing import command_for
from .templates import render

LARGEST_DROPS = 20


def report_of_model(workspace: Workspace, model: str) -> str:
    if version := registered_version(workspace, model):
        return report_of(version)
    file = Path(model).expanduser() / REPORT
    require(file.is_file(), f"{model} has no report. Name a registered model, or export it again.")
    return file.read_text(encoding="utf-8")


def report_of(version: Version) -> str:
    run, lineage, state = version.run, version.lineage, version.state
    require(version.scores, f"{version} was not trained by Hustings, so it has no report.")
    metrics, settings, corpus, trials = run.metrics, run.settings, run.read_json(CORPUS), trials_beside(run)
    findings = Findings.from_dict(run.read_json(FINDINGS)) if run.has(FINDINGS) else None
    interval = [each for each in (state.difference, state.interval_low, state.interval_high) if each is not None]
    aliases = Registry(run.workspace, version.name).aliases()

    with plots.plotting():
        return render(
            "report.html",
            title=str(version),
            task=task_of(lineage.direction),
            registered=version.registered,
            aliases=[alias for alias, number in aliases.items() if number == version.number],
            state=state,
            scores=describe(version.scores),
            metrics=metrics,
            verdict_plot=interval and plots.verdict(interval, deciding_metric(version.scores).higher_is_better),
            curves=plots.curves(run.history("train_loss"), run.history("validation_loss")),
            is_smoothed=settings.get("training.label_smoothing", "0.0") != "0.0",
            changes=[Table(**each) for each in run.read_json(CHANGES)] if run.has(CHANGES) else [],
            findings=findings,
            breakdowns=[(each.title, plots.breakdown(each)) for each in (findings.breakdowns if findings else [])],
            trials=trials and Table("The sweep", table_of(trials)),
            sweep_plots=list(_sweep_plots(run.workspace, trials)),
            corpus=corpus["summary"],
            dropped=_dropped([Drop(**each) for each in corpus["dropped"]]),
            command=command_for(lineage),
            lineage=_lineage(lineage, run),
            settings=Table("", [["setting", "value"], *map(list, sorted(settings.items()))]),
        )


def _sweep_plots(workspace: Workspace, trials: Sequence[Trial]) -> Iterator[str]:
    scored = [trial for trial in trials if trial.metrics]
    for name in dict.fromkeys(name for trial in scored for name in trial.settings):
        # Trials that changed only another setting say nothing of this one.
        own = [trial for trial in scored if name in trial.settings or not trial.settings]
        unchanged = next((Run(workspace, trial.run_id).settings.get(name) for trial in own if not trial.settings), None)
        yield plots.setting(name, own, "default" if unchanged in (None, "None") else unchanged)


def _dropped(drops: list[Drop]) -> Table | None:
    """The largest of each kind."""
    by_reason = defaultdict(list)
    for drop in sorted(drops, key=lambda drop: -drop.characters):
        by_reason[drop.reason].append([drop.reason, drop.origin, f"{drop.characters:,}", drop.detail])
    rows = [row for some in by_reason.values() for row in some[: max(1, LARGEST_DROPS // len(by_reason))]]
    note = f"These are the largest of each kind. The run's {CORPUS} lists {len(drops):,}."
    return (
        Table("", [["dropped as", "from", "characters", "detail"], *rows], note if len(rows) < len(drops) else "")
        if rows
        else None
    )


def _lineage(lineage: Lineage, run: Run) -> Table:
    facts = {
        "source": lineage.source,
        "data hash": lineage.data_hash,
        "tokenizer hash": lineage.tokenizer_hash,
        "started from": lineage.parent or "random weights",
        "code": lineage.code_version,
        "MLflow run": run.id,
        "Prefect flow run": lineage.prefect_flow_run_id,
    }
    return Table("", [["made from", ""], *map(list, facts.items())])
