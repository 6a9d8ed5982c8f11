"""The decoder-only Transformer: from the tokens so far to a score for each possible next one."""

from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn

from .cache import KVCache
from .config import ModelConfig
from .layers import Block, Embedding, norm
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
        """-log p(target), in nats, for each position."""
        losses = F.cross_entropy(
            self.logits(x).flatten(0, 1), targets.flatten(), ignore_index=IGNORED, reduction="none"
        )
        return losses.view_as(targets)


class GPT(nn.Module):
    waves: Tensor

    def __init__(self, config: ModelConfig, vocabulary: int) -> None:
        super().__init__()
        self.config = config
        self.embedding = Embedding(config, vocabulary)
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.layers))
        self.head = Head(config, vocabulary)
        self.register_buffer("waves", waves(config.context, config.width // config.heads), persistent=False)

        # Every block starts as the identity and every token as equally likely, which trains faster.
        for name, parameter in self.named_parameters():
            if name.endswith(("output.weight", "bigrams.weight")):
                nn.init.zeros_(parameter)

    def forward(self, tokens: Tensor, cache: KVCache | None = None) -> Tensor:
        """(batch, tokens) -> (batch, tokens, width). With a cache, `tokens` follow those it holds."""
        start = cache.length if cache else 0
        end = start + tokens.size(1)
        x = self.embedding(tokens, cache)
        for block in self.blocks:
            x = block(x, self.waves[:, start:end], cache)
        if cache:
            cache.length = end
        return x

    def losses(self, tokens: Tensor, targets: Tensor) -> Tensor:
        return self.head(self(tokens), targets)

    def next_logits(self, tokens: Tensor, cache: KVCache | None = None) -> Tensor:
        """(batch, vocabulary): the scores for the token after the last."""
        return self.head.logits(self(tokens, cache)[:, -1])

    def compile(self, **options: Any) -> None:
        # The blocks share one compiled graph, so depth costs no compile time. The embedding stays
        # out because its compiled gradient adds in a random order, which no seed reproduces.
        for module in (*self.blocks, self.head):
            module.compile(**options)
