"""Every setting, declared once. The docstrings are the help that users see."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from .errors import require

HUB_PREFIX = "hf:"  # marks a model of the Hugging Face hub


def _at_least(minimum: int, config: object, *names: str) -> None:
    for name in names:
        value = getattr(config, name)
        require(value is None or minimum <= value < math.inf, f"{name} must be {minimum} or more, not {value}")


def _share(config: object, *names: str) -> None:
    for name in names:
        value = getattr(config, name)
        require(0 <= (value or 0) < 1, f"{name} must be from 0 to below 1, not {value}")


@dataclass(frozen=True, kw_only=True)
class TokenizerConfig:
    """How text becomes tokens."""

    kind: Literal["bpe", "character", "word"] = "bpe"
    """bpe (byte-level), character or word. Each is fitted on the training split. A translator's languages
    share BPE tokens and characters, and have words of their own."""
    vocabulary: int = 4096
    """The most tokens it may have. The output layer dominates a small model, so less is often faster."""
    pretrained: str = ""
    """Use a ready-made tokenizer instead: its name on the Hugging Face hub, or its tokenizer.json."""

    def __post_init__(self) -> None:
        _at_least(257 if self.kind == "bpe" else 3, self, "vocabulary")


Activation = Literal["squared_relu", "relu", "gelu", "swiglu"]
Positions = Literal["rotary", "learned", "sinusoidal", "none"]


@dataclass(frozen=True, kw_only=True)
class Design:
    """The parts that a network is built from. The defaults are those of a classic block."""

    norm: Literal["layer", "rms"] = "layer"
    biases: bool = True
    query_key_norm: bool = False
    token_shift: bool = False
    bigrams: bool = False
    activation: Activation = "gelu"
    positions: Positions = "rotary"
    tied: bool = False

    @property
    def is_gated(self) -> bool:
        """Whether the feed-forward layer projects up twice: once for the gates, and once for what they let through."""
        return self.activation == "swiglu"


DESIGNS = {
    "fast": Design(
        norm="rms", biases=False, query_key_norm=True, token_shift=True, bigrams=True, activation="squared_relu"
    ),
    "classic": Design(),
    "gpt2": Design(positions="learned", tied=True),
    "original": Design(positions="sinusoidal", activation="relu"),
    "llama": Design(norm="rms", biases=False, activation="swiglu"),
}


@dataclass(frozen=True, kw_only=True)
class ModelConfig:
    """The network. A size of 0 is fitted to the budget, the device and the corpus."""

    width: int = 0
    """Numbers that stand for one token."""
    layers: int = 0
    """Blocks, each of attention and a feed-forward layer. In a translator, those of the decoder."""
    encoder_layers: int = 0
    """Blocks in a translator's encoder."""
    heads: int = 0
    """Attention heads in a block. They divide the width into equal, even parts."""
    feed_forward: int = 0
    """Hidden units in a feed-forward layer."""
    context: int = 0
    """Tokens that the model sees at once."""
    blocks: Literal["fast", "classic", "gpt2", "original", "llama"] = "fast"
    """The design. fast has RMS norm, also on queries and keys, token shift and a bigram table. classic has
    LayerNorm, biases and GELU. gpt2 is classic with learned positions and a tied output layer. original, as in
    Vaswani et al. 2017, is classic with sinusoidal positions and ReLU. llama has RMS norm and SwiGLU, and
    exports to transformers and llama.cpp."""
    activation: Activation | None = None
    """squared_relu, relu, gelu or swiglu, in place of the design's."""
    positions: Positions = "rotary"
    """rotary, learned, sinusoidal or none, for fast, classic and llama blocks."""
    tied: bool = False
    """Whether the output layer shares the token embedding's weights, as it always does in gpt2."""
    bigrams: int | None = None
    """Rows of a table that embeds each token together with the one before. 0 has none; null chooses."""
    steering: bool = False
    """Whether to learn each document's speaker and year, so that generation can be steered by them."""
    dropout: float | None = None
    """Share of activations zeroed in training. null chooses by how often the corpus will be read."""

    def __post_init__(self) -> None:
        _at_least(0, self, "width", "layers", "encoder_layers", "heads", "feed_forward", "context", "bigrams")
        _share(self, "dropout")
        require(self.blocks in DESIGNS, f"blocks must be one of {', '.join(DESIGNS)}, not {self.blocks!r}")
        require(
            self.width % (2 * (self.heads or 1)) == 0,
            f"width {self.width} must be a multiple of twice the number of heads ({self.heads or 1})",
        )

    @property
    def design(self) -> Design:
        """The named design, with any of its options that were set."""
        named = DESIGNS[self.blocks]
        positions = named.positions if self.positions == "rotary" else self.positions
        return replace(
            named, activation=self.activation or named.activation, positions=positions, tied=self.tied or named.tied
        )


@dataclass(frozen=True, kw_only=True)
class TrainingConfig:
    """How the network learns."""

    batch_size: int = 0
    """Examples in one step. 0 fits it to the budget and the device."""
    accumulation: int = 1
    """Pieces that a batch is worked through in. More need less memory, and give the same step."""
    tuning: Literal["lora", "full"] | None = None
    """What a pretrained model trains: small adapters (lora), or every weight (full). null takes full only if
    the run reads half a token of new text for each weight, and memory allows."""
    lora_rank: int = 0
    """The rank of the adapters. 0 takes 32, or that of the model to start from."""
    lora_share: float | None = None
    """Share of the layers that get adapters, from the output down. null is all, or half in a short run on text."""
    optimizer: Literal["muon", "adamw", "sgd"] | None = None
    """muon, adamw or sgd. null takes muon, or adamw for weights that were pretrained with it."""
    learning_rate: float | None = None
    """The peak rate of the hidden matrices, which the other rates follow. null suits it to the optimizer."""
    weight_decay: float | None = None
    """How hard weights are pulled towards zero. null chooses by how often the corpus will be read."""
    label_smoothing: float | None = None
    """Share of each target that is spread over all tokens. null is 0.1 for a translator, and otherwise 0."""
    shortlist: bool | None = None
    """Whether a CPU trains each batch against its own tokens and a few others, instead of the whole vocabulary.
    null does for a vocabulary of over 1,000. Scores always use all of it."""
    casual: float = 0.15
    """Share of a translator's sources that it reads as people type them: without capitals or punctuation."""
    patience: int = 0
    """Stop early once this many of the ten validations in a row bring no gain. 0 never does."""
    averaging: int = 0
    """Validate and keep a moving average of the weights, over about this many steps. 0 does not."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """auto, float32 or bfloat16. auto multiplies in bfloat16 where the device has hardware for it."""
    compile: bool | None = None
    """Whether to use torch.compile. null does when the budget is long enough to repay it."""
    seed: int = 0
    """Fixes the first weights and the order of the data."""
    processes: int = 1
    """Processes on each host that share every batch, through torchrun: one for each GPU."""
    hosts: int = 1
    """Machines that share every batch. The run prints the command to start on the others."""
    first_host: str = ""
    """With several hosts, the ADDRESS:PORT at which the others reach the one that runs the flow."""

    def __post_init__(self) -> None:
        _at_least(0, self, "batch_size", "learning_rate", "weight_decay", "patience", "averaging", "seed")
        _at_least(0, self, "lora_rank")
        is_share = self.lora_share is None or 0 < self.lora_share <= 1
        require(is_share, f"lora_share must be above 0 and at most 1, not {self.lora_share}")
        _at_least(1, self, "accumulation", "processes", "hosts")
        is_reachable = self.hosts == 1 or re.fullmatch(r"[\w.-]+:\d+", self.first_host)
        require(is_reachable, "several hosts need first_host, such as 10.0.0.5:29500")
        _share(self, "label_smoothing", "casual")


def with_defaults[Config: (ModelConfig, TrainingConfig)](config: Config, **values: Any) -> Config:
    """Fill in the settings that are None."""
    return replace(config, **{name: value for name, value in values.items() if getattr(config, name) is None})


@dataclass(frozen=True, kw_only=True)
class Budget:
    """How long to train. Give exactly one."""

    minutes: float | None = None
    """Wall time, with validation. Setting up and compiling take a quarter of it at most: any more is added."""
    steps: int | None = None
    """Updates of the weights."""
    epochs: float | None = None
    """Passes over the training split."""

    def __post_init__(self) -> None:
        given = [value for value in (self.minutes, self.steps, self.epochs) if value is not None]
        require(len(given) == 1, "give exactly one of minutes, steps and epochs")
        require(0 < given[0] < math.inf, f"the budget must be above 0, not {given[0]}")


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """How generation picks each token, and when it stops."""

    max_tokens: int = -1
    """The most tokens to add. -1 allows 200, or 600 characters, and that for each sentence asked for."""
    temperature: float = 0.8
    """Lower is safer and higher is bolder. 0 always takes the likeliest token."""
    top_k: int = 0
    """Choose among this many of the likeliest tokens. 0 sets no limit."""
    top_p: float = 0.95
    """Choose among the likeliest tokens that together have this probability."""
    repetition_penalty: float = 1.0
    """Above 1 makes tokens that were already used less likely. Try 1.2."""
    no_repeat: int = -1
    """Never repeat a run of this many tokens: 1 bans every used token, and 0 nothing. -1 bans runs of
    about ten words, except at temperature 0."""
    sentences: int = 0
    """Stop after this many sentences. 0 sets no limit."""
    speaker: str = ""
    """Write as this speaker of the corpus."""
    year: int = 0
    """Write as in this year."""
    seed: int = -1
    """The same seed gives the same text. -1 gives new text each time."""

    def __post_init__(self) -> None:
        _at_least(0, self, "temperature", "top_k", "sentences")
        _at_least(-1, self, "max_tokens", "no_repeat", "seed")
        _at_least(1, self, "repetition_penalty")
        require(0 < self.top_p <= 1, f"top_p must be above 0 and at most 1, not {self.top_p}")

    def token_limit(self, by_character: bool) -> int:
        usual = (600 if by_character else 200) * max(1, self.sentences)
        return usual if self.max_tokens < 0 else self.max_tokens


@dataclass(frozen=True, kw_only=True)
class Decoding:
    """How a translator searches."""

    beam: int = 4
    """Hypotheses to follow at once, up to 1,000. 1 is greedy."""
    length_penalty: float = 1.0
    """A translation's log-probability is divided by its length to this power. Higher favours longer ones."""

    def __post_init__(self) -> None:
        require(1 <= self.beam <= 1000, f"beam must be from 1 to 1,000, not {self.beam}")
        require(0 <= self.length_penalty <= 5, f"length_penalty must be from 0 to 5, not {self.length_penalty}")

    def wide_enough_for(self, translations: int) -> "Decoding":
        require(translations >= 1, f"Ask for 1 translation or more, not {translations}.")
        return replace(self, beam=max(self.beam, translations))


def check_device_name(name: str) -> None:
    require(
        re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name),
        f"There is no device '{name}'. Use auto, cpu, mps, cuda or cuda:N.",
    )
