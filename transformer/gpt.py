"""The decoder-only Transformer: from the tokens so far to a score for each possible next one."""

from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn

from .cache import KVCache
from .config import ModelConfig
from .embedding import Embedding
from .layers import Block, norm
from .positions import waves

IGNORED = -100  # a target that costs nothing, such as padding


class Head(nn.Module):
    """Turns each token's final vector into logits, or into the loss of its target."""

    def __init__(self, config: ModelConfig, vocabulary: int) -> None:
        super().__init__()
        self.norm = norm(config)
        self.output = nn.Linear(config.width, vocabulary, bias=False)

    def logits(self, x: Tensor) -> Tensor:
        return self.output(self.norm(x)).float()

    def forward(self, x: Tensor, targets: Tensor) -> Tensor:
        """-log p(target), in nats, for each row of (positions, width)."""
        return F.cross_entropy(self.logits(x), targets, ignore_index=IGNORED, reduction="none")


class GPT(nn.Module):
    waves: Tensor

    def __init__(self, config: ModelConfig, vocabulary: int, labels: int = 0) -> None:
        super().__init__()
        self.config = config
        self.embedding = Embedding(config, vocabulary, labels)
        self.dropout = nn.Dropout(config.dropout or 0.0)
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.layers))
        self.head = Head(config, vocabulary)
        self.register_buffer("waves", waves(config.context, config.width // config.heads), persistent=False)

        # Every block starts as the identity and every token as equally likely, which trains faster.
        for name, parameter in self.named_parameters():
            if name.endswith(("output.weight", "bias")):
                nn.init.zeros_(parameter)
        if config.tied:
            self.head.output.weight = self.embedding.tokens.weight

    def forward(self, tokens: Tensor, labels: Tensor | None = None, cache: KVCache | None = None) -> Tensor:
        """(batch, tokens) -> (batch, tokens, width). With a cache, `tokens` follow those it holds.

        `labels` is (batch, tokens or 1, 2): the rows of a speaker and a period.
        """
        start = cache.length if cache else 0
        place = slice(start, start + tokens.size(1))
        rotation = self.waves[:, place] if self.config.positions == "rotary" else None
        x = self.dropout(self.embedding(tokens, labels, place, cache))
        for block in self.blocks:
            x = block(x, rotation, cache)
        if cache:
            cache.length = place.stop
        return x

    def losses(self, tokens: Tensor, labels: Tensor | None, targets: Tensor) -> Tensor:
        return self.head(self(tokens, labels).flatten(0, 1), targets.flatten())

    def next_logits(self, tokens: Tensor, labels: Tensor | None = None, cache: KVCache | None = None) -> Tensor:
        """(batch, vocabulary): the scores for the token after the last."""
        return self.head.logits(self(tokens, labels, cache)[:, -1])

    def size(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    def compile(self, **options: Any) -> None:
        # The blocks share one compiled graph, so depth costs no compile time. The embedding stays
        # out because its compiled gradient adds in a random order, which no seed reproduces.
        for module in (*self.blocks, self.head):
            module.compile(**options)
