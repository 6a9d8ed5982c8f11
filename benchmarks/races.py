"""How much sooner Hustings reaches what a peer reaches, and how far it gets in ten minutes."""

import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from . import nanogpt, ours
from .measuring import fresh, once, peer_programs, show

RATIOS = (1, 1.5, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80)
SEEDS, SHORT_RUN_SECONDS = (0, 1, 2), 120
UNITS = {"loss": "{:.3f} nats", "bits_per_byte": "{:.3f} bits per byte", "bleu": "{:.1f} BLEU"}


@dataclass(frozen=True)
class Race:
    """On one corpus. A result is a run's `seconds` and its scores on the test split."""

    work: Path
    corpus: str
    metric: str
    device: str = "cpu"

    @property
    def tokens(self) -> Path:
        return self.work / "tokens" / self.corpus

    def kept(self, name: str, measure: Callable[[], dict]) -> dict:
        return once(self.work / "results" / f"{self.corpus} {self.device} {name}.json", measure)

    def ours(self, seconds: float, seed: int = 0) -> dict:
        run = self.tokens, seconds, seed, self.device
        return self.kept(f"ours {seconds:.2f} {seed}", lambda: fresh(ours.train_and_score, *run))

    def nanogpt(self, recipe: nanogpt.Recipe, seconds: float | None = None, seed: int = 0) -> dict:
        run = self.tokens, recipe, seconds, seed, self.device
        return self.kept(f"nanoGPT {seconds} {seed}", lambda: fresh(nanogpt.train_and_score, *run))

    def middle(self, results: list[dict]) -> dict:
        return {name: median(each[name] for each in results) for name in ("seconds", self.metric)}

    def described(self, result: dict) -> str:
        return f"{UNITS[self.metric].format(result[self.metric])} in {result['seconds']:.1f} s"

    def against(self, peer: str, theirs: dict, first_ratio: float) -> None:
        """A budget shapes the whole run, so each rung of the ladder is trained anew."""
        sign = 1 if self.metric == "bleu" else -1

        def seeds(rung: int) -> tuple[int, ...]:
            return SEEDS if theirs["seconds"] / RATIOS[rung] < SHORT_RUN_SECONDS else SEEDS[:1]

        def run(rung: int, seed: int) -> dict:
            return self.ours(theirs["seconds"] / RATIOS[rung], seed)

        def reaches(rung: int) -> bool:
            wins: list[bool] = []
            for seed in seeds(rung):
                if wins not in ([True, True], [False, False]):  # two that agree settle the median
                    wins.append(sign * run(rung, seed)[self.metric] >= sign * theirs[self.metric])
            return wins[-1]

        rung = RATIOS.index(first_ratio)
        while rung and not reaches(rung):
            rung -= 1
        while rung + 1 < len(RATIOS) and reaches(rung + 1):
            rung += 1
        own = self.middle([run(rung, seed) for seed in seeds(rung)])
        ratio = f"{theirs['seconds'] / own['seconds']:.1f}× sooner" if reaches(rung) else "not reached"
        show(f"{self.corpus}: to {peer}", self.described(own), self.described(theirs), ratio)

    def at_length(self, seconds: float) -> None:
        show(f"{self.corpus}: {seconds / 60:.3g} minutes", self.described(self.ours(seconds)))


def shakespeare(work: Path, scale: float) -> None:
    race = Race(work, "shakespeare", "loss")
    theirs = race.middle([race.nanogpt(nanogpt.CPU.scaled(scale), seed=seed) for seed in SEEDS])
    race.against("the end of nanoGPT's CPU recipe", theirs, first_ratio=40)
    race.at_length(600 * scale)


def speeches(work: Path, scale: float) -> None:
    race = Race(work, "speeches", "bits_per_byte")
    race.against("nanoGPT's CPU model, five minutes", race.nanogpt(nanogpt.CPU_BPE, 300 * scale), first_ratio=20)
    race.at_length(600 * scale)


def multi30k(work: Path, scale: float) -> None:
    race = Race(work, "multi30k", "bleu")
    race.against("JoeyNMT, ten minutes", trained_joey(work, scale), first_ratio=10)
    race.at_length(600 * scale)


def trained_joey(work: Path, scale: float) -> dict:
    race = Race(work, "multi30k", "bleu")
    result = race.kept("JoeyNMT", lambda: joey(work, "train", str(600 * scale)))
    return {"seconds": result["seconds"], "bleu": ours.bleu(race.tokens, result["translations"])}


def joey(work: Path, job: str, *more: str) -> dict:
    here, python = Path(__file__).parent, peer_programs(work, "joey") / "python"
    (work / "joey").mkdir(exist_ok=True)
    command = [python, "-P", here / "joey.py", job, work / "tokens" / "multi30k", work / "joey", *more]
    return json.loads(subprocess.check_output(command).splitlines()[-1])
