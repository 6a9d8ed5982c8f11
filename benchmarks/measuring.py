"""How every benchmark runs a contestant, and reports."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

HEADER = "| work | Hustings | peer | ratio |\n|---|---|---|---|"


def fresh[Result](function: Callable[..., Result], *arguments: Any, **options: Any) -> Result:
    """In a new process with an empty compilation cache, so that no run gains from another."""
    with TemporaryDirectory() as cache:
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = cache
        try:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                return process.submit(function, *arguments, **options).result()
        finally:
            del os.environ["TORCHINDUCTOR_CACHE_DIR"]


def once(file: Path, measure: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """A long measurement is kept, so that a benchmark that was stopped goes on."""
    if not file.exists():
        result = json.dumps(measure())
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(result, encoding="utf-8")
    return json.loads(file.read_bytes())


def peer_programs(work: Path, peer: str) -> Path:
    """Those of an environment of the peer's own, which is made once."""
    environment, requirements = work / f"{peer}-environment", Path(__file__).with_name(f"{peer}-requirements.txt")
    if not (environment / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([environment / "bin" / "python", "-m", "pip", "install", "-qr", requirements], check=True)
        (environment / "installed").touch()
    return environment / "bin"


def seconds(work: Callable[[], object], repeats: int = 3, warm_up: bool = True) -> float:
    """The median."""
    times = []
    for _ in range(warm_up + repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times[warm_up:])


def show(work: str, ours: str, theirs: str = "", ratio: str = "") -> None:
    """One row of a Markdown table."""
    print(f"| {work} | {ours} | {theirs} | {ratio} |", flush=True)
