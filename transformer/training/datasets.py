"""A token folder as training sees it: its size, its batches, and the kind of model that learns from it."""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..config import ModelConfig
from ..cpu.shortlist import TYPICAL_SHORTLIST
from ..inference.segments import LengthLimits, sentences
from ..language_model import LanguageModel
from ..models import AnyModel
from ..network.gpt import GPT
from ..pretrained.causal import CausalNetwork
from ..pretrained.seq2seq import Seq2SeqNetwork
from ..pretrained.tuning import tunable
from ..tokens.pair_folder import PairFolder
from ..tokens.pair_tokenizer import PairTokenizer
from ..tokens.steering import Labels
from ..tokens.token_folder import TokenFolder
from ..translator import Translator
from .batches import Examples, Windows
from .pair_batches import Pairs, pair_lengths
from .plan import Plan

Tokens = TokenFolder | PairFolder

LONGEST_PAIR = 256  # tokens; a longer one is left out of training unless `context` is given
SMALL_CORPUS = 1000  # pairs; so few are learnt by heart, and each must come back whole


class Regularization(NamedTuple):
    """For a run that reads its corpus fewer than `below_epochs` times. Text that is read often would be memorized."""

    below_epochs: float
    dropout: float
    weight_decay: float
    bigrams: bool = False


class TextDataset:
    label_smoothing = 0.0
    compile_seconds = 25.0  # on a cold cache
    regularization = (
        Regularization(below_epochs=2, dropout=0.0, weight_decay=0.0, bigrams=True),
        Regularization(below_epochs=6, dropout=0.0, weight_decay=0.1, bigrams=True),
        Regularization(below_epochs=16, dropout=0.0, weight_decay=0.4),
        Regularization(below_epochs=30, dropout=0.1, weight_decay=0.4),
        Regularization(below_epochs=math.inf, dropout=0.2, weight_decay=0.4),
    )
    tokens_per_weight = 10  # read in the run; with fewer, a smaller model would have done better
    most_weights_per_token = 6  # of the corpus; more passes over it do not feed a larger model
    short_run_steps = 2500  # with fewer, the learning rate rises

    def __init__(self, folder: TokenFolder) -> None:
        self.folder, self.tokenizer, self.training = folder, folder.tokenizer(), folder.stream("train")
        self.vocabulary, self.corpus_tokens = self.tokenizer.size, len(self.training.tokens)
        self.most_examples = math.inf

    def completed(self, model: ModelConfig, asked: ModelConfig) -> ModelConfig:
        if self.tokenizer.is_by_character and model.layers >= 3:
            # A character says little. A network deep enough to copy a word does better to see more, with more heads.
            heads = 2 * model.heads if model.width <= 256 and model.width % (4 * model.heads) == 0 else model.heads
            model = replace(model, heads=asked.heads or heads, context=asked.context or max(256, model.context))
        return replace(model, encoder_layers=0)

    def example_tokens(self, model: ModelConfig) -> float:
        return model.context

    def too_long(self, model: ModelConfig) -> int:
        return 0

    def weights(self, model: ModelConfig, shortlist: bool = False) -> float:
        """Those that every token is multiplied by. Each costs it six operations, forwards and back."""
        return model.layers * _block_weights(model, model.context) + _head_weights(model, self.vocabulary, shortlist)

    def start(self, plan: Plan, parent: AnyModel | None) -> tuple[AnyModel, Examples, Examples]:
        """The model to train, and its examples for training and for validation."""
        labels = parent.labels if isinstance(parent, LanguageModel) else Labels()
        if plan.model.steering:
            labels = labels.including(self.training.documents)
        network: GPT | CausalNetwork
        if parent and isinstance(parent.network, CausalNetwork):
            network = tunable(parent.network, plan.model, plan.training)
            network.preamble = replace(network.preamble, labels=labels)
        else:
            network = GPT(plan.model, self.vocabulary, len(labels.known))
        model = LanguageModel(network, self.tokenizer, labels, parent.pretraining if parent else "")
        return model, Windows(self.training, labels, plan), Windows(self.folder.stream("validation"), labels, plan)


class PairDataset:
    label_smoothing = 0.1
    compile_seconds = math.inf  # code for batches of any shape is no faster
    regularization = (
        Regularization(below_epochs=5, dropout=0.0, weight_decay=0.05),
        Regularization(below_epochs=12, dropout=0.0, weight_decay=0.15),
        Regularization(below_epochs=24, dropout=0.1, weight_decay=0.15),
        Regularization(below_epochs=math.inf, dropout=0.2, weight_decay=0.2),
    )
    tokens_per_weight = 4
    most_weights_per_token = 20
    short_run_steps = 600

    def __init__(self, folder: PairFolder) -> None:
        self.folder, self.tokenizer = folder, folder.tokenizer()
        self.sources, self.targets = folder.pairs("train")
        self.vocabulary, self.corpus_tokens = len(self.tokenizer.target), int(self.targets.lengths.sum())
        self.most_examples = len(self.targets.lengths)
        self.lengths = pair_lengths(self.sources, self.targets)

    def completed(self, model: ModelConfig, asked: ModelConfig) -> ModelConfig:
        return replace(
            model,
            encoder_layers=asked.encoder_layers or model.layers,
            # The decoder runs once for every token written.
            layers=asked.layers or max(min(2, model.layers), model.layers // 2),
            context=asked.context or min(LONGEST_PAIR, max(64, 2 * int(self.lengths.max()))),
        )

    def example_tokens(self, model: ModelConfig) -> float:
        return self.corpus_tokens / self.most_examples

    def too_long(self, model: ModelConfig) -> int:
        return int((self.lengths > model.context).sum())

    def weights(self, model: ModelConfig, shortlist: bool = False) -> float:
        block, cross_attention = _block_weights(model, self.example_tokens(model)), 4 * model.width**2
        encoder = model.encoder_layers * block * self.sources.lengths.mean() / self.targets.lengths.mean()
        head = _head_weights(model, self.vocabulary, shortlist)
        return float(encoder + model.layers * (block + cross_attention) + head)

    def start(self, plan: Plan, parent: AnyModel | None) -> tuple[AnyModel, Examples, Examples]:
        training = Pairs(self.sources, self.targets, plan)
        if isinstance(parent, Translator) and isinstance(parent.network, Seq2SeqNetwork):
            model = replace(parent, network=tunable(parent.network, plan.model, plan.training))
        else:
            model = Translator.new(plan.model, self.tokenizer, self._length_limits(training.usable))
        return model, training, Pairs(*self.folder.pairs("validation"), plan)

    def _length_limits(self, pairs: np.ndarray) -> LengthLimits:
        """What all but the rarest training pairs stay within."""
        sources, targets = self.sources.lengths[pairs], self.targets.lengths[pairs]
        sample = self.sources.padded(pairs[:: max(1, len(pairs) // SMALL_CORPUS)]).tolist()
        counts = [len(sentences(self.tokenizer.source.decode(row))) for row in sample]
        return LengthLimits(
            sentences=int(np.quantile(counts, 1 if len(pairs) < SMALL_CORPUS else 0.9)),
            tokens=int(np.quantile(sources, 1 - 1 / SMALL_CORPUS, method="higher")),
            growth=max(2.0, float(np.quantile(targets / sources, 1 - 1 / SMALL_CORPUS, method="higher"))),
        )


Dataset = TextDataset | PairDataset


def dataset_of(tokens: Tokens) -> Dataset:
    return PairDataset(tokens) if isinstance(tokens, PairFolder) else TextDataset(tokens)


def open_tokens(path: Path) -> Tokens:
    return PairFolder(path) if (path / PairTokenizer.FILE).exists() else TokenFolder(path)


def _head_weights(model: ModelConfig, vocabulary: int, shortlist: bool) -> int:
    return model.width * (min(vocabulary, TYPICAL_SHORTLIST) if shortlist else vocabulary)


def _block_weights(model: ModelConfig, keys: float) -> float:
    attention_scores = 2 * keys * model.width
    matrices = 3 if model.design.is_gated else 2
    return 4 * model.width**2 + matrices * model.width * model.feed_forward + attention_scores
