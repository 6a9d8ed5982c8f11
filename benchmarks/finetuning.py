"""How much sooner Hustings tunes SmolLM2 to the score that transformers with PEFT reaches in ten minutes."""

import resource
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import torch._dynamo  # noqa: F401  (an optimizer would import it, and imports are left out of the time)

import transformer
from transformer.config import Budget, ModelConfig, TrainingConfig
from transformer.devices import gains_from_bfloat16
from transformer.tokens.token_folder import TokenFolder
from transformer.training.sizing import plan_training
from transformer.training.train import train

from . import peft_lora
from .measuring import fresh, show
from .ours import rows
from .races import Race

MODEL = "HuggingFaceTB/SmolLM2-135M"
RATES, TIMED_STEPS = (3e-4, 1e-3, 3e-3), 14
RATIOS = (1, 1.5, 2, 3, 4, 6)
SCORED_TOKENS = 16_000


def finetuning(work: Path, scale: float) -> None:
    for corpus in ("speeches", "heine"):
        race = Race(work, corpus, "bits_per_byte")
        theirs = _peer(race, 600 * scale)
        rung = RATIOS.index(2)
        while rung and not _reaches(race, theirs, rung):
            rung -= 1
        while rung + 1 < len(RATIOS) and _reaches(race, theirs, rung) and _reaches(race, theirs, rung + 1):
            rung += 1
        ours = _ours(race, theirs["seconds"] / RATIOS[rung])
        ratio = f"{theirs['seconds'] / ours['seconds']:.1f}× sooner" if _reaches(race, theirs, rung) else "not reached"
        show(f"{corpus}: SmolLM2, to PEFT's ten minutes", race.described(ours), race.described(theirs), ratio)
        sizes = [each["megabytes"] for each in (ours, theirs)]
        show(f"{corpus}: peak memory", *(f"{each:,.0f} MB" for each in sizes), f"{sizes[0] / sizes[1]:.2f}×")


def _reaches(race: Race, theirs: dict, rung: int) -> bool:
    return _ours(race, theirs["seconds"] / RATIOS[rung])["bits_per_byte"] <= theirs["bits_per_byte"]


def _ours(race: Race, seconds: float) -> dict:
    return race.kept(f"tuned {seconds:.0f}", lambda: fresh(tune_and_score, race.tokens, seconds))


def _peer(race: Race, seconds: float) -> dict:
    """Its schedule needs a number of steps, so its pace is timed first."""
    given = {"name": MODEL, "corpus": race.tokens, "bfloat16": gains_from_bfloat16("cpu")}
    pace = race.kept("PEFT's pace", lambda: fresh(peft_lora.train, rate=RATES[0], steps=TIMED_STEPS, **given))
    steps = max(TIMED_STEPS, round(seconds / pace["step_seconds"]))

    def run(rate: float) -> dict:
        with TemporaryDirectory() as folder:
            fresh(peft_lora.train, rate=rate, steps=steps, keep=Path(folder), **given)
            return {"bits_per_byte": fresh(score, folder, race.tokens)}

    best = min(race.kept(f"PEFT {rate}", lambda: run(rate))["bits_per_byte"] for rate in RATES)  # noqa: B023
    return {"bits_per_byte": best, "seconds": steps * pace["step_seconds"], "megabytes": pace["megabytes"]}


def tune_and_score(corpus: Path, seconds: float) -> dict:
    """With the defaults, and without speakers or years, which the peer lacks."""
    parent = transformer.load(f"hf:{MODEL}", "cpu")
    with TemporaryDirectory() as folder:
        tokens = TokenFolder(Path(folder))
        parent.tokenizer.save(tokens.path)
        for split in ("train", "validation"):
            tokens.write(split, pa.Table.from_pylist(rows(corpus, split)).to_batches(100))
        began = time.monotonic()
        plan = plan_training(tokens, ModelConfig(), TrainingConfig(), Budget(minutes=seconds / 60), "cpu", parent)
        model = train(tokens, plan, parent, started=began)
        took, megabytes = time.monotonic() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {"seconds": took, "megabytes": megabytes, "bits_per_byte": model.score(sample(corpus)).bits_per_byte}


def score(model: str, corpus: Path) -> float:
    return transformer.load(model, "cpu").score(sample(corpus)).bits_per_byte


def sample(corpus: Path) -> list[str]:
    """Of the test split, as a run's own evaluation takes it."""
    from tasks.objectives.excerpts import Excerpt, sample_of

    documents = [Excerpt(row["text"], id=row["id"]) for row in rows(corpus, "test")]
    return [each.text for each in sample_of(documents, 4 * SCORED_TOKENS)]
