"""What users wait for, through each interface, on a small input and a large one. The services are up."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from .corpora import source_of
from .measuring import fresh, seconds, show
from .ours import rows

CHECKOUT = Path(__file__).parents[1]
NO_TELEMETRY = {"DO_NOT_TRACK": "1", "MLFLOW_DISABLE_TELEMETRY": "true"}


@dataclass(frozen=True)
class Terminal:
    home: Path
    repeats: int

    def run(self, *command: object, typed: str = "") -> str:
        own = {name: value for name, value in os.environ.items() if not name.startswith(("PREFECT_", "MLFLOW_"))}
        own |= {"HUSTINGS_HOME": str(self.home), "PYTHONPATH": str(CHECKOUT), "PREFECT_HOME": str(self.home / "user")}
        own |= NO_TELEMETRY
        words = [sys.executable, *map(str, command)]
        result = subprocess.run(words, cwd=self.home, env=own, input=typed, capture_output=True, text=True, check=False)
        if result.returncode:
            sys.exit(result.stdout + result.stderr)
        return result.stdout

    def hustings(self, *arguments: object) -> str:
        return self.run("-m", "hustings", *arguments)

    def timed(self, *command: object, typed: str = "") -> float:
        return seconds(lambda: self.run(*command, typed=typed), self.repeats, warm_up=False)


def pipeline(work: Path, scale: float) -> None:
    os.environ.update(NO_TELEMETRY)
    with TemporaryDirectory() as home:
        terminal = Terminal(Path(home).resolve(), repeats=max(1, round(3 * scale)))
        terminal.hustings("up")
        try:
            _beside_floors(terminal, source_of("speeches", work), minutes=scale)
            _interfaces(Terminal(terminal.home, repeats=1), work, scale)
        finally:
            terminal.hustings("down")


def _beside_floors(terminal: Terminal, source: Path, minutes: float) -> None:
    def compare(work: str, own: float, peer: str, theirs: float) -> None:
        show(work, f"{own:.1f} s", f"{peer} {theirs:.1f} s", f"{own / theirs:.2f}× the time")

    share = float(terminal.run("-m", "benchmarks.overhead", source, minutes))
    show(f"logging, checkpoints and validation, in {60 * minutes:g} s", f"{share:.1%} of the train stage")

    first_token = terminal.timed("-m", "hustings", "generate", "speeches", "We", "--max-tokens", 1)
    compare(
        "`generate` to its first token", first_token, "importing both", terminal.timed("-c", "import torch, mlflow")
    )

    idle = terminal.timed("-m", "hustings", "ingest-train", "--source", source, "--minutes", minutes)
    compare("nothing to do: command line", idle, "empty flow", terminal.timed("-m", "benchmarks.empty_flow"))
    entrypoint = ["benchmarks.empty_flow.empty", "--name", "default", "--pool", "cpu"]
    terminal.run("-m", "prefect", "--no-prompt", "deploy", *entrypoint)
    parameters = json.dumps({"source": str(source), "minutes": minutes})
    idle, empty = (
        terminal.timed("-m", "prefect", "deployment", "run", *each, "--watch", "--watch-interval", 1)
        for each in (["ingest-train/default", "--params", parameters], ["empty/default"])
    )
    compare("nothing to do: deployment", idle, "empty flow", empty)


def _interfaces(terminal: Terminal, work: Path, scale: float) -> None:
    def commands(title: str, small: list[object], large: list[object], typed: str = "") -> None:
        times = terminal.timed("-m", "hustings", *small), terminal.timed("-m", "hustings", *large, typed=typed)
        show(title, "; ".join(f"{each:.1f} s" for each in times))

    terminal.hustings("ingest-train", "multi30k", "--source", source_of("multi30k", work), "--minutes", scale / 2)
    sources = [row["source"] for row in rows(work / "tokens" / "multi30k", "validation")[:1000]]
    speeches = [row["text"] for row in rows(work / "tokens" / "speeches", "validation")]
    texts = [terminal.home / name for name in ("small.txt", "large.txt")]
    for file, length in zip(texts, (5000, 1_000_000), strict=True):
        file.write_text("\n".join(speeches)[:length], encoding="utf-8")

    generate, tarball = ["generate", "speeches"], source_of("speeches", work)
    commands("`generate`: 1 prompt; 256", [*generate, "We"], [*generate, *["We"] * 256])
    commands(
        "`translate`: 1 sentence; 1,000",
        ["translate", "multi30k", sources[0]],
        ["translate", "multi30k"],
        "\n".join(sources),
    )
    commands("`evaluate`: 5 kB; 1 MB", *(["evaluate", "speeches", each] for each in texts))
    commands("`convert`: 5 kB; 24 MB", ["convert", texts[0]], ["convert", tarball])
    for name, few, many in (("speeches", ["We"], ["We"] * 256), ("multi30k", sources[:1], sources)):
        terminal.hustings("export", name, folder := terminal.home / name)
        for interface in ("MLflow", "Python"):
            times = fresh(_in_process, interface, folder, few, many)
            show(f"{interface}, `{name}`: load; 1 text; {len(many):,}", "; ".join(f"{each:.2f} s" for each in times))


def _in_process(interface: str, folder: Path, few: list[str], many: list[str]) -> list[float]:
    """Loading includes MLflow's import, but not torch's."""
    loaded = []

    def load() -> None:
        if interface == "MLflow":
            from mlflow.pyfunc import load_model

            loaded.append(load_model(str(folder)).predict)
        else:
            from transformer.models import load

            loaded.append(load(folder / "artifacts" / "weights"))

    loading = seconds(load, repeats=1, warm_up=False)
    return [loading, seconds(lambda: loaded[0](few)), seconds(lambda: loaded[0](many), repeats=1, warm_up=False)]
