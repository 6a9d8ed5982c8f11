"""The decoder-only Transformer: from the tokens so far to a score for each possible next one."""

from typing import Any

from torch import Tensor

from ..config import ModelConfig
from .attention import Encoded
from .cache import KVCache
from .stack import Head, Network, Stack


class GPT(Stack, Network):
    """With `cross`, it also attends to a source, and is a translator's decoder."""

    def __init__(self, config: ModelConfig, vocabulary: int, labels: int = 0, cross: bool = False) -> None:
        super().__init__(config, vocabulary, config.layers, labels, cross)
        self.head = Head(config, vocabulary)
        if config.tied:
            self.head.output.weight = self.embedding.tokens.weight

    def losses(self, tokens: Tensor, labels: Tensor | None, targets: Tensor, /, **options: Any) -> Tensor:
        return self.head(self(tokens, labels).flatten(0, 1), targets.flatten(), **options)

    def next_logits(
        self, tokens: Tensor, labels: Tensor | None = None, cache: KVCache | None = None, source: Encoded | None = None
    ) -> Tensor:
        """(batch, vocabulary): the scores for the token after the last."""
        return self.head.logits(self(tokens, labels, cache, source=source)[:, -1])
