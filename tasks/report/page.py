"""One self-contained HTML page that says whether a version is good, and why it was promoted or not.

It is made from what the run stored, so it needs neither the corpus nor the model.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from mlflow.entities.model_registry import ModelVersion
from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID

from ..corpus.ledger import Drop
from ..metrics.wording import describe
from ..tracking.artifact_names import CORPUS, FINDINGS, TRIALS
from ..tracking.lineage import Lineage
from ..tracking.registry import Registry
from ..tracking.runs import Run
from ..tracking.trials import Trial, table_of
from . import plots
from .findings import Findings, Table
from .reproducing import command_for
from .templates import render

LARGEST_DROPS = 20


def report_of(version: ModelVersion) -> str:
    run, lineage, tags = Run(version.run_id or ""), Lineage.from_tags(version.tags), version.tags
    metrics, settings, corpus = run.metrics, run.settings, run.read_json(CORPUS)
    findings = Findings.from_json(json.dumps(run.read_json(FINDINGS))) if run.has(FINDINGS) else None
    interval = [float(tags[name]) for name in ("difference", "interval_low", "interval_high") if name in tags]
    aliases = [alias for alias, number in Registry(version.name).aliases().items() if number == int(version.version)]
    trials = _trials_beside(run)

    with plots.plotting():
        return render(
            "report.html",
            title=f"{version.name}/{version.version}",
            task=lineage.task,
            registered=datetime.fromtimestamp(version.creation_timestamp / 1000, UTC),
            aliases=aliases,
            tags=tags,
            scores=describe({name.removeprefix("test_"): metrics[name] for name in metrics if "test_" in name}),
            metrics=metrics,
            verdict_plot=interval and plots.verdict(interval, higher_is_better=bool(lineage.direction)),
            curves=plots.curves(run.history("train_loss"), run.history("validation_loss")),
            is_smoothed=settings.get("training.label_smoothing", "0.0") != "0.0",
            findings=findings,
            breakdowns=[(each.title, plots.breakdown(each)) for each in (findings.breakdowns if findings else [])],
            trials=trials and Table("The sweep", table_of(trials)),
            sweep_plots=list(_sweep_plots(trials)),
            corpus=corpus["summary"],
            dropped=_dropped([Drop(**each) for each in corpus["dropped"]]),
            command=command_for(lineage),
            lineage=_lineage(lineage, run),
            settings=Table("", [["setting", "value"], *map(list, sorted(settings.items()))]),
        )


def _trials_beside(run: Run) -> list[Trial]:
    sweep = Run(run.tags.get(MLFLOW_PARENT_RUN_ID, ""))
    return [Trial(**each) for each in sweep.read_json(TRIALS)] if sweep.id and sweep.has(TRIALS) else []


def _sweep_plots(trials: Sequence[Trial]) -> Iterator[str]:
    scored = [trial for trial in trials if trial.metrics]
    for name in dict.fromkeys(name for trial in scored for name in trial.settings):
        # Trials that changed only another setting say nothing of this one.
        own = [trial for trial in scored if name in trial.settings or not trial.settings]
        unchanged = next((Run(trial.run_id).settings.get(name) for trial in own if not trial.settings), None)
        yield plots.setting(name, own, "default" if unchanged in (None, "None") else unchanged)


def _dropped(drops: list[Drop]) -> Table | None:
    """The largest of each kind."""
    by_reason = defaultdict(list)
    for drop in sorted(drops, key=lambda drop: -drop.characters):
        by_reason[drop.reason].append([drop.reason, drop.origin, f"{drop.characters:,}", drop.detail])
    rows = [row for some in by_reason.values() for row in some[: max(1, LARGEST_DROPS // len(by_reason))]]
    note = f"These are the largest of each kind. The run's {CORPUS} lists all {len(drops):,}." * (
        len(rows) < len(drops)
    )
    return Table("", [["dropped as", "from", "characters", "detail"], *rows], note) if rows else None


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
