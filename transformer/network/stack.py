"""What both networks are made of: a stack of blocks over an embedding, and a head on top."""

from typing import Any

import torch
from torch import Tensor, nn

from ..config import ModelConfig
from ..cpu.loss import cross_entropy
from .attention import Encoded
from .block import Block, Dropout
from .cache import KVCache
from .embedding import Embedding
from .norms import norm
from .positions import rotations


class Head(nn.Module):
    """Turns each token's final vector into logits, or into the loss of its target."""

    def __init__(self, config: ModelConfig, vocabulary: int) -> None:
        super().__init__()
        self.norm = norm(config)
        self.output = nn.Linear(config.width, vocabulary, bias=False)
        nn.init.zeros_(self.output.weight)  # every token starts as equally likely

    def logits(self, x: Tensor) -> Tensor:
        return self.output(self.norm(x)).float()

    def forward(self, x: Tensor, targets: Tensor, **options: Any) -> Tensor:
        return cross_entropy(self.norm(x), self.output.weight, targets, **options)


class Stack(nn.Module):
    """From tokens to a vector for each."""

    rotations: Tensor

    def __init__(self, config: ModelConfig, vocabulary: int, layers: int, labels: int = 0, cross: bool = False) -> None:
        super().__init__()
        self.config = config
        self.embedding = Embedding(config, vocabulary, labels)
        self.dropout = Dropout(config.dropout or 0.0)
        self.blocks = nn.ModuleList(Block(config, cross) for _ in range(layers))
        self.register_buffer("rotations", rotations(config.context, config.width // config.heads), persistent=False)

        # Every block starts as the identity, which trains faster.
        for name, parameter in self.named_parameters():
            if name.endswith(("output.weight", "bias")):
                nn.init.zeros_(parameter)

    def forward(
        self,
        tokens: Tensor,
        labels: Tensor | None = None,
        cache: KVCache | None = None,
        visible: Tensor | None = None,
        source: Encoded | None = None,
    ) -> Tensor:
        """(batch, tokens) -> (batch, tokens, width). With a cache, `tokens` follow those it holds.

        `labels` is (batch, tokens or 1, 2): the rows of a speaker and a period.
        Each token sees those before it, unless `visible` says otherwise.
        """
        start = cache.length if cache else 0
        place = slice(start, start + tokens.size(1))
        rotation = self.rotations[:, place] if self.config.positions == "rotary" else None
        x = self.dropout(self.embedding(tokens, labels, place, cache))
        for block in self.blocks:
            x = block(x, rotation, cache, visible, source)
        if cache:
            cache.length = place.stop
        return x


class Network(nn.Module):
    """What the training loop needs of either network."""

    config: ModelConfig

    def losses(self, inputs: Tensor, more_inputs: Any, targets: Tensor, /, **options: Any) -> Tensor:
        """One loss for each target of a batch. The options are those of `cross_entropy`."""
        raise NotImplementedError

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def vocabulary(self) -> int:
        return next(each for each in self.modules() if isinstance(each, Head)).output.out_features

    def size(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    def compile(self, **settings: Any) -> None:
        # Blocks of a kind share one compiled graph, so depth costs no compile time. The embedding stays
        # out because its compiled gradient adds in a random order, which no seed reproduces.
        on_cpu = self.device.type == "cpu"
        # On a CPU, the compiler's own attention and random numbers are slower than ours, and the loss is fused already.
        options = {"pattern_matcher": not on_cpu, "fallback_random": on_cpu}
        for module in self.modules():
            if isinstance(module, Block if on_cpu else Block | Head):
                module.compile(**settings, options=options)

    def uncompile(self) -> None:
        for module in self.modules():
            module._compiled_call_impl = None  # torch has no call that undoes `compile`
