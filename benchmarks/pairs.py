"""Convert a million pairs beside OpusFilter, and convert and tokenize one million and ten."""

import json
import random
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from .measuring import fresh, peer_programs, seconds, show
from .scale import measure

MILLION = 1_000_000
NAMES = 300_000  # about as many rare words as a million sentences of news have
COPIES, UNTRANSLATED = 0.03, 0.002
# OpusFilter's second process starts only by forking, which is no longer Python's default.
FORKING = (
    "import multiprocessing, runpy, sys; multiprocessing.set_start_method('fork'); "
    "runpy.run_path(sys.argv.pop(1), run_name='__main__')"
)


def write_pairs(work: Path, count: int, folder: Path) -> Path:
    """Multi30k's sentences, each after a made-up name, as two aligned files."""
    rows, chance = json.loads((work / "tokens" / "multi30k" / "train.json").read_bytes()), random.Random(0)
    names = ["".join(chance.choices("aeioubcdklmnprst", k=chance.randint(4, 9))).title() for _ in range(NAMES)]
    folder.mkdir()
    with (
        (folder / "c.en").open("w", encoding="utf-8") as english,
        (folder / "c.fr").open("w", encoding="utf-8") as french,
    ):
        for number in range(count):
            own = random.Random(chance.randrange(number + 1) if chance.random() < COPIES else number)
            name, row = own.choice(names), own.choice(rows)
            english.write(f"{name}: {row['source']}\n")
            french.write("\n" if own.random() < UNTRANSLATED else f"{name} : {row['target']}\n")
    return folder


def opusfilter_steps(source: Path, out: Path, jobs: int) -> dict:
    """What `convert` does: drop copies and pairs with an empty side, and split by a hash of the text."""

    def files(stem: str) -> list[str]:
        return [f"{stem}.en", f"{stem}.fr"]

    not_empty = {"LengthFilter": {"unit": "char", "min_length": 1, "max_length": MILLION}}
    steps = {
        "remove_duplicates": {"inputs": files(str(source / "c")), "outputs": files("distinct")},
        "filter": {"inputs": files("distinct"), "outputs": files("whole"), "filters": [not_empty], "n_jobs": jobs},
        "split": {"inputs": files("whole"), "outputs": files("held"), "outputs_2": files("train"), "divisor": 10},
    }
    listed = [{"type": name, "parameters": parameters} for name, parameters in steps.items()]
    return {"common": {"output_directory": str(out)}, "steps": listed}


def race(work: Path, source: Path, out: Path, turns: int) -> None:
    """Both from the command line, start-up included. OpusFilter gets its better number of processes."""
    commands = {"ours": [sys.executable, "-m", "hustings", "convert", source, "--pairs", "--text"]}
    programs = peer_programs(work, "opusfilter")
    opusfilter = [programs / "python", "-c", FORKING, programs / "opusfilter"]
    for jobs in (1, 2):
        (out / f"{jobs}.yaml").write_text(json.dumps(opusfilter_steps(source, out, jobs)), encoding="utf-8")
        commands[f"{jobs} jobs"] = [*opusfilter, "--overwrite", out / f"{jobs}.yaml"]

    def run(name: str) -> float:
        with (out / name).open("wb") as file:
            options = {"stdout": file, "stderr": subprocess.DEVNULL, "check": True}
            return seconds(lambda: subprocess.run(commands[name], **options), repeats=1, warm_up=False)  # noqa: PLW1510

    own, *others = map(median, zip(*([run(name) for name in commands] for _ in range(turns)), strict=True))
    kept, theirs = ((out / name).read_bytes().count(b"\n") for name in ("ours", "whole.en"))
    assert kept == theirs, f"Hustings kept {kept:,} pairs, and OpusFilter {theirs:,}."
    show(
        f"`convert`, to {kept:,} pairs", f"{own:.1f} s", f"OpusFilter {min(others):.1f} s", f"{min(others) / own:.1f}×"
    )


def pairs(work: Path, scale: float) -> None:
    with TemporaryDirectory() as folder:
        counts = round(MILLION * scale), round(10 * MILLION * scale)
        sources = [write_pairs(work, count, Path(folder, str(count))) for count in counts]
        race(work, sources[0], Path(folder), turns=max(1, round(3 * scale)))
        first = 0.0
        for count, source in zip(counts, sources, strict=True):
            convert, tokenize, peak = fresh(measure, source, "multi30k")
            first = first or convert + tokenize
            ours = f"{convert:.0f} s and {tokenize:.0f} s, in {peak:,.0f} MB"
            show(
                f"the stages convert and tokenize, {count:,} pairs",
                ours,
                "",
                f"{(convert + tokenize) / first:.1f}× the time",
            )
