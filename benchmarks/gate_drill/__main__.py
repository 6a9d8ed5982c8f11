"""Play good and bad retrainings in a temporary workspace, and judge each on a clean set that the gate never sees."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from hustings.services.prefect_client import connect_to_prefect
from hustings.services.processes import free_port
from tasks.workspace.folders import Workspace

from . import first_cases, later_cases
from .clean_losses import clean_losses
from .material import PAIRS, SPEECHES, Case, Material

PARTS = ("documents", "pairs", "clean")
MOST_WORSE, FEWEST_PROMOTED, MOST_LOST = 0.01, 0.9, 0.005


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gate_drill", description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder of real corpora")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--cases", default="", help="play only the cases whose names match this regular expression")
    options = parser.parse_args()
    material, passed = Material(options.corpora.resolve()), True

    if kinds := [each for each in options.only if each != "clean"]:
        for variable in ("PREFECT_API_URL", "MLFLOW_TRACKING_URI"):
            os.environ.pop(variable, None)
        with TemporaryDirectory(ignore_cleanup_errors=True) as home:
            os.environ["HUSTINGS_HOME"] = home
            hustings, ports = [sys.executable, "-m", "hustings"], [str(free_port()), str(free_port())]
            subprocess.run(
                [*hustings, "up", "--prefect-port", ports[0], "--mlflow-port", ports[1]], check=True, stdout=sys.stderr
            )
            try:
                connect_to_prefect(Workspace.current())
                passed = play(kinds, material, options.cases)
            finally:
                subprocess.run([*hustings, "down"], check=False, stdout=sys.stderr)
    if "clean" in options.only:
        print("\n| clean corpus | new text screened out |\n|---|---:|")
        for name, loss in clean_losses(material):
            print(f"| {name} | {loss:.2%} |", flush=True)
            passed &= loss < MOST_LOST
    sys.exit(not passed)


def play(kinds: list[str], material: Material, pattern: str) -> bool:
    from .playing import Player  # Prefect reads its settings when it is imported

    good, too_bad = list[bool](), 0
    for kind in kinds:
        if kind == "documents":
            corpus = material.speeches, SPEECHES, material.clean_speeches, 400, ["speeches"]
        else:
            corpus = (
                material.captions,
                PAIRS,
                material.clean_captions,
                400,
                ["multi30k"],
            )
        player = Player(Workspace.current(), material, kind, *corpus)
        noise = player.noise()
        print(f"\nThree seeds differ by {noise:.1%} on the clean {kind}.\n")
        print("| case | | screened out | outcome | on the clean set |\n|---|---|---:|---|---:|")
        cases: list[Case] = [*getattr(first_cases, kind.upper()), *getattr(later_cases, kind.upper())]
        for number, case in enumerate(cases):
            if not re.search(pattern, case.name):
                continue
            result = player.play(case, number)
            print(f"{case.name}: {result.message}", file=sys.stderr)
            untrained = "nothing to train" if "(unchanged)" in result.message else "run failed"
            outcome = "promoted" if result.is_promoted else untrained if result.worse_by is None else "refused"
            change = (
                ""
                if result.worse_by is None
                else f"{abs(result.worse_by):.1%} {'worse' if result.worse_by > 0 else 'better'}"
            )
            print(
                f"| {case.name} | {'good' if case.is_good else 'bad'} | {result.screened:,} | {outcome} | {change} |",
                flush=True,
            )
            good += [result.is_promoted] if case.is_good else []
            too_bad += result.is_promoted and (result.worse_by or 0) > MOST_WORSE + noise
    print(f"\nGood cases promoted: {sum(good)} of {len(good)}. Promotions that were too much worse: {too_bad}.")
    return not too_bad and sum(good) >= FEWEST_PROMOTED * len(good)


if __name__ == "__main__":
    main()
