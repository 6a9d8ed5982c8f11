"""The decoder-only Transformer: from the tokens so far to a score for each possible next one."""

from torch import Tensor

from ..config import ModelConfig
from .attention import EncoderOutput
from .cache import KVCache
from .stack import Head, Stack, Transformer


class GPT(Stack, Transformer):
    """A stack with a causal mask, and a head. With `cross_attention`, it is a translator's decoder."""

    def __init__(self, config: ModelConfig, vocabulary: int, labels: int = 0, cross_attention: bool = False) -> None:
        super().__init__(config, vocabulary, config.layers, labels, cross_attention)
        self.head = Head(config, vocabulary)
        if config.design.tied:  # one matrix both embeds tokens and scores them
            self.head.output.weight = self.embedding.tokens.weight

    def target_losses(self, vectors: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
        return self.head(vectors, targets, smoothing)

    def new_cache(self) -> KVCache:
        return KVCache(self.context)

    def next_logits(
        self,
        tokens: Tensor,
        labels: Tensor | None = None,
        cache: KVCache | None = None,
        source: EncoderOutput | None = None,
    ) -> Tensor:
        """(batch, vocabulary): the scores for the token after the last."""
        return self.head.logits(self(tokens, labels, cache, source=source)[:, -1])
