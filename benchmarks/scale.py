"""Time convert and tokenize on the Miller Center's tarball, and on ten times as much.

python -m benchmarks.scale miller_center_speeches.tgz
"""

import io
import json
import random
import resource
import sys
import tarfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tasks.corpus.cleaning.markup import clean
from tasks.corpus.selection import Selection
from tasks.corpus.text_folder import TextFolder
from tasks.gate.screening.screen import screen
from tasks.objectives import objective_of
from tasks.recipes.recipe import load_recipe
from tasks.workspace.outputs import make_once
from tasks.workspace.periodic import every

TIMES = 10


def distinct_records(tarball: Path) -> Iterator[dict[str, str]]:
    """The speeches, then each again with its words shuffled, which no search takes for a copy."""
    chance = random.Random(0)
    for turn in range(TIMES):
        with tarfile.open(tarball) as archive:
            for record in (json.load(file) for member in archive if (file := archive.extractfile(member))):
                words = record["transcript"].split(" ")
                yield record | {"transcript": " ".join(chance.sample(words, len(words)) if turn else words)}


def write_inputs(tarball: Path, folder: Path) -> list[Path]:
    paths = [folder / name for name in ("ten-times.tgz", "ten-times.jsonl", "one-text.txt")]
    with (
        tarfile.open(paths[0], "w:gz", compresslevel=1) as archive,
        paths[1].open("w", encoding="utf-8") as lines,
        paths[2].open("w", encoding="utf-8") as text,
    ):
        for number, record in enumerate(distinct_records(tarball)):
            data = json.dumps(record).encode()
            member = tarfile.TarInfo(f"speeches/{number}.json")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
            lines.write(data.decode() + "\n")
            text.write(clean(record["transcript"]) + "\n\n")
        while text.tell() < 240_000_000:
            text.write(clean(record["transcript"]))
    return paths


def measure(source: Path, recipe: str = "speeches") -> tuple[float, float, float]:
    """Seconds to convert, as a first run does with its screening; seconds to tokenize; and the peak of memory in MB."""
    objective, own, peaks = objective_of(load_recipe(recipe, Path.cwd())), psutil.Process(), [0]
    selection = Selection(screen=partial(screen, champion=None))

    def look() -> None:
        peaks.append(sum(each.memory_info().rss for each in (own, *own.children())))

    with TemporaryDirectory() as folder, every(0.5, look):
        text, began = TextFolder(Path(folder, "text")), time.monotonic()
        make_once(text.path, lambda path: objective.convert([source], TextFolder(path), selection))
        converted = time.monotonic()
        make_once(Path(folder, "tokens"), lambda path: objective.tokenize(text, path, None, None))
        peak = max(*peaks, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)
        return converted - began, time.monotonic() - converted, peak / 1e6


def main(tarball: Path) -> None:
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        sources = [tarball, *fresh.submit(write_inputs, tarball, Path(folder)).result()]
        first = None
        for source in sources:
            convert, tokenize, peak = fresh.submit(measure, source).result()
            first = first or (convert + tokenize, peak)
            print(
                f"{source.name:<28} convert {convert:5.1f} s  tokenize {tokenize:5.1f} s  "
                f"({(convert + tokenize) / first[0]:4.1f}x)  peak {peak:5.0f} MB ({peak / first[1]:.1f}x)",
                flush=True,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
