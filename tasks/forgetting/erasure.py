"""Carry out a plan. Each step can be done twice, so one that was cut off is finished by asking again."""

import html
import json
import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from transformer.errors import DamagedError

from ..report.page import report_of
from ..tracking.artifacts import CHANGES, CORPUS, EVALUATION, FINDINGS, INPUTS, REPORT, SCORES
from ..tracking.registry import Registry, Version
from ..tracking.runs import Run
from ..workspace import outputs
from ..workspace.folders import Workspace
from .deletion import delete_run
from .plan import Plan
from .quotes import Quotes
from .record import remember

# Where Prefect keeps samples and verdicts. Its client can neither change nor delete most of them.
PREFECT_TEXT = {"log": ["message"], "flow_run_state": ["message"]}
PREFECT_JSON = {
    "artifact": ["data"],
    "artifact_collection": ["data"],
    "flow_run": ["labels"],
    "task_run": ["labels"],
    "events": ["payload", "resource"],
}


def carry_out(plan: Plan) -> None:
    workspace = plan.workspace
    remember(workspace, plan.objective.UNIT, plan.fingerprints.each)
    for reader in filter(None, [*plan.champions, *plan.deleted.values()]):
        Registry(workspace, reader.name).update(reader.number, read_forgotten=True)
    for run, version in plan.deleted.items():
        delete_run(run, version)
    for run, version in (plan.kept | {each.run: each for each in plan.champions}).items():
        _blank_run(run, version, plan.quotes)
    for report in written_reports(plan):
        report.unlink()
    for log in [*workspace.services.glob("*.log"), *workspace.services.glob("history")]:
        _blank_log(log, plan.quotes)
    _blank_databases(workspace, plan.quotes)
    for folder in plan.folders:  # last, because they are how other editions of the text are found
        outputs.remove(folder)


def written_reports(plan: Plan) -> list[Path]:
    """Pages that `hustings report` or `attention` left at the top of the workspace, and that quote the text."""
    pages = {path: path.read_text("utf-8", "replace") for path in plan.workspace.home.glob("*.html") if path.is_file()}
    return [path for path, page in pages.items() if "· Hustings</title>" in page and _is_quoted(page, plan.quotes)]


def _is_quoted(page: str, quotes: Quotes) -> bool:
    text = re.sub(r"<svg.*?</svg>|<[^>]*>", "\n", page, flags=re.DOTALL)
    return any(map(quotes.in_line, html.unescape(text).split("\n")))


def _blank_run(run: Run, version: Version | None, quotes: Quotes) -> None:
    """A model that has not read a text may still have been tested on it."""
    run.discard(INPUTS)
    for name in filter(run.has, (CORPUS, EVALUATION, FINDINGS, SCORES, CHANGES)):
        try:
            stored = run.read_json(name)
        except DamagedError:
            run.discard(name)
            continue
        if (blanked := quotes.blanked(stored)) != stored:
            run.log_text(json.dumps(blanked, indent=1), name)
    if version and (reason := quotes.blanked_text(version.state.reason)) != version.state.reason:
        Registry(run.workspace, version.name).update(version.number, reason=reason)
    if not run.has(REPORT):
        return
    with run.fetched(REPORT) as page:
        if not _is_quoted(page.read_text("utf-8", "replace"), quotes):
            return
    run.discard(REPORT)
    if version:
        with suppress(DamagedError):
            run.log_text(report_of(Registry(run.workspace, version.name).version(version.number)), REPORT)


def _blank_log(log: Path, quotes: Quotes) -> None:
    """In place, because a service may have it open."""
    text = log.read_text("utf-8", "replace")
    if (blanked := quotes.blanked_text(text)) != text:
        log.write_text(blanked, encoding="utf-8")


def _blank_databases(workspace: Workspace, quotes: Quotes) -> None:
    if workspace.prefect_database.exists():
        with closing(sqlite3.connect(workspace.prefect_database, timeout=60)) as database, database:
            for table, columns in (PREFECT_TEXT | PREFECT_JSON).items():
                for column in columns:
                    _blank_column(database, table, column, quotes)
    # SQLite keeps what was overwritten in its free pages and its log.
    for file in filter(Path.exists, filter(None, [workspace.prefect_database, workspace.database])):
        with closing(sqlite3.connect(file, timeout=60)) as database:
            database.execute("VACUUM")
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _blank_column(database: sqlite3.Connection, table: str, column: str, quotes: Quotes) -> None:
    for row, stored in database.execute(f"SELECT rowid, {column} FROM {table} WHERE {column} LIKE '% %'").fetchall():
        value = json.loads(stored) if table in PREFECT_JSON else stored
        if (blanked := quotes.blanked(value)) != value:
            cell = json.dumps(blanked) if table in PREFECT_JSON else blanked
            database.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (cell, row))
