"""Kill the flow, the worker or a server at random moments, and check that nothing needs a person.

    python benchmarks/fault_drill.py [KILLS [SEED]]

It works in a temporary workspace with services of its own, and kills only those.
"""

import json
import os
import random
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pyarrow.parquet as pq

from hustings.services.credentials import read_secret
from hustings.services.prefect_client import connect_to_prefect
from hustings.services.processes import Service
from hustings.services.stack import Stack, address
from tasks.corpus.sources.packaged import sotu_addresses
from tasks.workspace.folders import Workspace
from tasks.workspace.outputs import digest_files

STAGES = ("download", "convert", "tokenize", "train", "evaluate", "register")
VICTIMS = ("flow", "worker", "prefect", "mlflow")
SETTINGS = {"width": 32, "layers": 1, "context": 32, "bigrams": 0, "vocabulary": 400, "batch_size": 16, "steps": 900}
FIRST_SPEECHES = 60


def wait_for(condition: Callable[[], object], seconds: float = 300, interval: float = 0.01) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(interval)
    return True


class Drill:
    def __init__(self, workspace: Workspace) -> None:
        from prefect import get_client

        stack = Stack.running(workspace)
        assert stack
        self.workspace, self.stack, self.client = workspace, stack, get_client(sync_client=True)
        self.speeches, self.rounds = sotu_addresses(), 0
        self.log, self.log_start = Service("worker", workspace).log, 0

    def submit(self, through_mlflow: bool) -> str:
        """A run on a source that has grown, so that every stage has work. Returns its name."""
        self.rounds += 1
        (self.workspace.home / "speeches.json").write_text(json.dumps(self.speeches[: FIRST_SPEECHES + self.rounds]))
        # Only a run that goes through the MLflow server can miss it.
        self.model = "served" if through_mlflow else "local"
        self.workspace = replace(self.workspace, mlflow_uri=address(self.stack.mlflow_port) if through_mlflow else "")
        self.log_start = self.log.stat().st_size
        return self.client.create_flow_run_from_deployment(
            self.client.read_deployment_by_name("ingest-train/default").id,
            name=f"drill-{self.rounds}",
            parameters={"source": "speeches.json", "name": self.model, "overrides": SETTINGS},
            job_variables={"env": {"MLFLOW_TRACKING_URI": self.workspace.mlflow_uri}},
        ).name

    def stage(self) -> int:
        """How many stages the run has finished, by the worker's log; -1 before it begins."""
        lines = self.log.read_bytes()[self.log_start :]
        return len(re.findall(rb"Task run '[^']*' - Finished", lines)) if b"Source:" in lines else -1

    def kill(self, victim: str) -> None:
        processes = Service("worker" if victim == "flow" else victim, self.workspace).processes()
        for process in processes:
            if victim != "flow" or "PREFECT__FLOW_RUN_ID" in process.info["environ"]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()

    def completes(self, name: str) -> bool:
        def has_ended() -> bool:
            with suppress(Exception):  # the server may be starting
                states[:] = [run.state_name for run in self.client.read_flow_runs() if run.name == name]
            return bool({"Completed", "Failed"} & set(states))

        states: list[str | None] = []
        return wait_for(has_ended, interval=1) and "Completed" in states

    def champion_loads(self) -> bool:
        from tasks.tracking.models.loading import load_model

        wait_for(lambda: self.model == "local" or self.stack.states()["mlflow"] != "down", interval=0.5)
        return bool(load_model(self.workspace, self.model, "cpu").score(["My fellow citizens"]).bits_per_byte > 0)

    def outputs_are_whole(self) -> bool:
        """Whatever has a final name reads to its end, and every version has a verdict and its own data."""
        from tasks.tracking.registry import Registry

        raw, text, tokens = (
            list(each.glob("?" * 24)) for each in (self.workspace.raw, self.workspace.text, self.workspace.tokens)
        )
        versions = Registry(self.workspace, self.model).versions()
        return (
            all(digest_files(each, filter(Path.is_file, each.rglob("*"))) == each.name for each in raw)
            and all(
                len(pq.read_table(each / "documents.parquet")) and json.loads((each / "corpus.json").read_bytes())
                for each in text
            )
            and all(
                len(pq.read_table(each / f"{split}.parquet"))
                for each in tokens
                for split in ("train", "validation", "test")
            )
            and all(version.state.verdict for version in versions)
            and len({version.lineage.data_hash for version in versions}) == len(versions)
        )


def run_drill(drill: Drill, kills: int, chance: random.Random) -> bool:
    assert drill.completes(drill.submit(through_mlflow=True))
    name, times = drill.submit(through_mlflow=False), []
    for stage in range(len(STAGES) + 1):
        wait_for(lambda stage=stage: drill.stage() >= stage)  # type: ignore[misc]
        times.append(time.monotonic())
    assert drill.completes(name)

    cases = [(victim, stage) for victim in VICTIMS for stage in range(len(STAGES))]
    chosen = [case for _ in range(kills // len(cases) + 1) for case in chance.sample(cases, len(cases))][:kills]
    tally: Counter[str] = Counter()
    for victim, stage in chosen:
        name = drill.submit(through_mlflow=victim == "mlflow")
        wait_for(lambda stage=stage: drill.stage() >= stage)  # type: ignore[misc]
        time.sleep(chance.uniform(0, 0.9) * (times[stage + 1] - times[stage]))
        hit, killed = (*STAGES, "the end")[drill.stage()], time.monotonic()
        drill.kill(victim)
        checks = {"champion loads": drill.champion_loads(), "completes unaided": drill.completes(name)}
        checks["outputs whole"] = drill.outputs_are_whole()
        print(f"{victim:<8} in {hit:<9} done after {time.monotonic() - killed:3.0f} s  {checks}", flush=True)
        tally.update([f"killed {victim}", f"in {hit}", *(check for check, passed in checks.items() if passed)])
        tally["all three"] += all(checks.values())

    print(f"\nOf {kills} kills:", *(f"{count:4} {what}" for what, count in sorted(tally.items())), sep="\n")
    return tally["all three"] == kills


def main(kills: int = 30, seed: int = 0) -> None:
    for variable in ("PREFECT_API_URL", "MLFLOW_TRACKING_URI"):
        os.environ.pop(variable, None)
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["HUSTINGS_HOME"] = home
        workspace = Workspace.current()
        # The worker inherits these, for the runs that go through the MLflow server.
        user, _, password = read_secret(workspace).partition(":")
        os.environ.update(MLFLOW_TRACKING_USERNAME=user, MLFLOW_TRACKING_PASSWORD=password)
        subprocess.run([sys.executable, "-m", "hustings", "up"], check=True, stdout=subprocess.DEVNULL)
        try:
            connect_to_prefect(workspace)
            passed = run_drill(Drill(workspace), kills, random.Random(seed))
        finally:
            subprocess.run([sys.executable, "-m", "hustings", "down"], check=False)
    sys.exit(not passed)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
