"""Hustings beside nanoGPT's GPU recipe. It needs only `transformer`, its libraries, transformers and sacrebleu."""

import subprocess
import sys
from pathlib import Path

import torch

from transformer.errors import require

from . import nanogpt
from .measuring import seconds, show
from .races import SEEDS, Race

SIDE = 8192


def gpu(work: Path, scale: float) -> None:
    require(torch.cuda.is_available(), "This machine has no CUDA device.")
    tests = Path(__file__).parents[1] / "tests" / "transformer"
    subprocess.run([sys.executable, "-m", "pytest", "-q", "-m", "cuda", tests], check=True, stdout=sys.stderr)
    peak = _peak_flops()
    show("bfloat16 matrix product", f"{peak / 1e12:.0f} TFLOP/s on {torch.cuda.get_device_name()}")

    race = Race(work, "shakespeare", "loss", "cuda")
    theirs = race.middle([race.nanogpt(nanogpt.GPU.scaled(scale), seed=seed) for seed in SEEDS])
    race.against("the best of nanoGPT's GPU recipe", theirs, first_ratio=3)
    for race in (Race(work, "speeches", "bits_per_byte", "cuda"), Race(work, "multi30k", "bleu", "cuda")):
        result = race.ours(180 * scale)
        share = result["operations"] / result["seconds"] / peak
        show(f"{race.corpus}: three minutes", race.described(result), ratio=f"{share:.1%} of that peak")


def _peak_flops() -> float:
    matrix = torch.randn(SIDE, SIDE, dtype=torch.bfloat16, device="cuda")
    return 20 * 2 * SIDE**3 / seconds(lambda: [matrix @ matrix for _ in range(20)][-1][0, 0].item())
