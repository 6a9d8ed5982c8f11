"""Convert and tokenize the Miller Center's tarball, beside a script that does no more than it must."""

import json
import tarfile
from pathlib import Path
from statistics import median

from tokenizers import ByteLevelBPETokenizer

from transformer.config import TokenizerConfig

from .corpora import source_of
from .measuring import fresh, seconds, show
from .scale import measure


def ingest(work: Path, scale: float) -> None:
    tarball = source_of("speeches", work)
    turns = [(sum(fresh(measure, tarball)[:2]), fresh(_bare, tarball)) for _ in range(max(1, round(3 * scale)))]
    own, theirs = map(median, zip(*turns, strict=True))
    show("convert and tokenize", f"{own:.1f} s", f"bare script {theirs:.1f} s", f"{own / theirs:.2f}× the time")


def _bare(tarball: Path) -> float:
    """It cleans nothing, finds no copies, and writes nothing."""

    def script() -> None:
        with tarfile.open(tarball) as archive:
            texts = [json.load(file)["transcript"] for member in archive if (file := archive.extractfile(member))]
        tokenizer = ByteLevelBPETokenizer()
        tokenizer.train_from_iterator(texts, TokenizerConfig.vocabulary, show_progress=False)
        [each.ids for each in tokenizer._tokenizer.encode_batch_fast(texts)]

    return seconds(script, repeats=1, warm_up=False)
