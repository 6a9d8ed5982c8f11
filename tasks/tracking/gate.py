"""Decide whether a candidate replaces the champion."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from transformer.language_model import LanguageModel
from transformer.scoring import Scores, unigram_scores
from transformer.token_folder import TokenFolder

from ..corpus.fingerprints import share_found, union
from ..corpus.overlap import unseen
from ..corpus.splits import SPLITS, TRAIN
from ..corpus.text_folder import TextFolder
from .exposure import Exposure
from .lineage import Lineage

TIE_MARGIN = 0.01  # of the champion's bits per byte
RESAMPLES = 2000
REMEDY = "Use --name to give this corpus a model of its own, or `hustings promote` to make this the champion."


@dataclass(frozen=True)
class Candidate:
    lineage: Lineage
    exposure: Exposure
    scores: Scores
    """On each of this corpus's test passages."""


@dataclass(frozen=True)
class Champion:
    lineage: Lineage
    exposure: Exposure
    model: LanguageModel
    number: int
    shortfall: float = 0.0
    """Bits per byte by which it trailed the best champion so far, when it was promoted."""
    restored: bool = False
    """Whether a rollback made it champion."""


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
        extra_bits = candidate.bits - rival.bits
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


def judge_first(candidate: Candidate, text: TextFolder, tokens: TokenFolder) -> Verdict:
    texts = [passage.text for passage in text.test_passages()]
    fair = unseen(texts, candidate.exposure.inherited)
    if not fair:
        return Verdict(False, f"The model that it was started from was trained on all of the test text. {REMEDY}")
    unigrams = unigram_scores(tokens.stream(TRAIN).tokens, texts, tokens.tokenizer())
    comparison = Comparison.of(candidate.scores[fair], unigrams[fair])
    if comparison.difference < 0:
        return Verdict(True, f"It is the first to beat a unigram model: {comparison}.", comparison)
    return Verdict(False, f"It does not beat a unigram model: {comparison}. Train it for longer.", comparison)


def judge(candidate: Candidate, champion: Champion, text: TextFolder) -> Verdict:
    held = share_found(champion.exposure.own, text.fingerprints(*SPLITS))
    if held < 0.5:
        return Verdict(False, f"The corpus holds only {held:.0%} of the champion's training text. {REMEDY}")

    passages, seen = text.test_passages(), union([candidate.exposure.everything(), champion.exposure.everything()])
    fair = unseen((passage.text for passage in passages), seen)
    if not fair:
        return Verdict(False, f"One model or the other was trained on all of the test text. {REMEDY}")
    comparison = Comparison.of(candidate.scores[fair], champion.model.score([passages[place] for place in fair]))
    return decide(candidate, champion, comparison)


def decide(candidate: Candidate, champion: Champion, comparison: Comparison) -> Verdict:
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
