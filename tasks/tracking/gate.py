"""Decide whether a candidate replaces the champion."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from transformer.language_model import LanguageModel
from transformer.scoring import Scores
from transformer.token_folder import TokenFolder

from ..corpus.fingerprints import Hashes, share_found, union
from ..corpus.overlap import was_seen
from ..corpus.splits import SPLITS, TEST
from ..corpus.text_folder import TextFolder
from .lineage import Lineage

SEEN_FILE = "seen.npy"  # beside the weights: fingerprints of the text that made them
TIE_MARGIN = 0.01  # of the champion's bits per byte
FEWEST_PASSAGES = 20
RESAMPLES = 2000


@dataclass(frozen=True)
class Contender:
    number: int
    model: LanguageModel
    seen: Hashes
    lineage: Lineage
    shortfall: float = 0.0
    """Bits per byte by which it trailed the best champion so far, when it was promoted."""
    restored: bool = False
    """Whether a rollback made it champion."""

    @classmethod
    def load(cls, weights: Path, number: int, tags: dict[str, str], device: str) -> Self:
        model, seen = LanguageModel.load(weights, device), np.load(weights / SEEN_FILE)
        shortfall, restored = float(tags.get("shortfall", 0)), tags.get("restored") == "True"
        return cls(number, model, seen, Lineage.from_tags(tags), shortfall, restored)


@dataclass(frozen=True)
class Comparison:
    """In bits per byte. A negative difference favours the candidate."""

    candidate: float
    rival: float
    interval: tuple[float, float]
    documents: int

    @classmethod
    def of(cls, candidate: Scores, rival: Scores) -> Self:
        """With a 95% interval from resampling documents, the same ones for both."""
        random, count = np.random.default_rng(0), len(rival.nats)
        extra_bits = (candidate.nats - rival.nats) / math.log(2)
        resamples = (random.integers(count, size=count) for _ in range(RESAMPLES))
        differences = [extra_bits[picks].sum() / rival.bytes[picks].sum() for picks in resamples]
        low, high = np.quantile(differences, [0.025, 0.975])
        return cls(candidate.bits_per_byte, rival.bits_per_byte, (float(low), float(high)), count)

    @property
    def difference(self) -> float:
        return self.candidate - self.rival

    def __str__(self) -> str:
        return (
            f"{self.candidate:.4f} against {self.rival:.4f} bits per byte on {self.documents} unseen texts "
            f"(difference {self.difference:+.4f}, 95% interval {self.interval[0]:+.4f} to {self.interval[1]:+.4f})"
        )


@dataclass(frozen=True)
class Verdict:
    wins: bool
    reason: str
    comparison: Comparison | None = None
    shortfall: float = 0.0


def judge_first(candidate: Contender, text: TextFolder, tokens: TokenFolder) -> Verdict:
    passages = _passages(text.texts(TEST))
    comparison = Comparison.of(candidate.model.score(passages), candidate.model.score(passages, unigrams_of=tokens))
    if comparison.difference < 0:
        return Verdict(True, f"There is no champion, and it beats a unigram model: {comparison}.", comparison)
    return Verdict(False, f"It does not beat a unigram model: {comparison}. Train it for longer.", comparison)


def judge(candidate: Contender, champion: Contender, text: TextFolder) -> Verdict:
    remedy = "Use --name to give this corpus a model of its own, or `hustings promote` to make this the champion."
    held = share_found(champion.seen, text.fingerprints(*SPLITS))
    if held < 0.5:
        return Verdict(False, f"The corpus holds only {held:.0%} of the champion's training text. {remedy}")

    seen = union([candidate.seen, champion.seen])
    passages = [passage for passage in _passages(text.texts(TEST)) if not was_seen(passage, seen)]
    if not passages:
        return Verdict(False, f"One model or the other was trained on all of the test text. {remedy}")
    return decide(candidate, champion, Comparison.of(candidate.model.score(passages), champion.model.score(passages)))


def decide(candidate: Contender, champion: Contender, comparison: Comparison) -> Verdict:
    rival = f"version {champion.number}"
    # Shortfalls add up, so a string of ties cannot walk the champion downhill.
    shortfall = max(0.0, champion.shortfall + comparison.difference)
    if comparison.difference < 0:
        return Verdict(True, f"It beats {rival}: {comparison}.", comparison, shortfall)

    keeps_up = (
        candidate.lineage.recipe_hash == champion.lineage.recipe_hash
        and int(candidate.lineage.data_characters) > int(champion.lineage.data_characters)
        and not champion.restored
    )
    if keeps_up and shortfall <= TIE_MARGIN * comparison.rival:
        reason = f"It has more data, and is within {TIE_MARGIN:.0%} of the best champion so far. Beside {rival}"
        return Verdict(True, f"{reason}: {comparison}.", comparison, shortfall)
    return Verdict(False, f"It does not beat {rival}: {comparison}.", comparison)


def _passages(texts: list[str]) -> list[str]:
    """The texts, cut into equal passages if they are too few to resample."""
    if len(texts) >= FEWEST_PASSAGES:
        return texts
    length = max(1000, math.ceil(sum(map(len, texts)) / FEWEST_PASSAGES))
    return [text[start : start + length] for text in texts for start in range(0, len(text), length)]
