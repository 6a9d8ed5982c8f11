"""A causal language model of transformers, with the calls that our own GPT has."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..errors import require
from ..tokens.steering import NOT_GIVEN
from .network import Base, PretrainedNetwork
from .preamble import Preamble


@dataclass
class Cache:
    """transformers' key-value cache, and how many of the caller's tokens it holds."""

    length: int = 0
    inner: Any = None
    unkept: Tensor | None = None
    """The tokens so far, for a model that returns no cache."""


class CausalNetwork(PretrainedNetwork):
    def __init__(self, model: Any, base: Base, preamble: Preamble) -> None:
        super().__init__(model, base)
        self.preamble = preamble
        self._split_off_head()
        with torch.no_grad():
            first, second = self.probe()[:, 0]
        # transformers loads BERT as a causal model too, and it would score well by reading the answer.
        is_causal = torch.allclose(first, second, atol=1e-4 * first.abs().max().item())
        require(is_causal, f"{base.origin.name} reads in both directions, so it cannot write text. Name a GPT.")

    def probe(self) -> Tensor:
        return self._run(torch.tensor([[7, 8, 9], [7, 8, 10]], device=self.device))[0]

    @property
    def longest(self) -> int:
        return self.shape.positions - self.preamble.longest(self.shape.positions)

    def forward(self, tokens: Tensor, labels: Tensor | None = None) -> Tensor:
        if not (self.preamble.start or self.preamble.labels.known):
            return self._run(tokens)[0]
        rows, places = self._with_preambles(tokens, labels)
        return self._run(rows)[0].take_along_dim(places[..., None], dim=1)

    def new_cache(self) -> Cache:
        return Cache()

    def next_logits(self, tokens: Tensor, labels: Tensor | None, cache: Cache) -> Tensor:
        """(batch, vocabulary): the scores for the token after the last."""
        rows = tokens
        if not cache.length:
            rows, _ = self._with_preambles(tokens, labels)
        elif cache.unkept is not None:
            rows = torch.cat([cache.unkept, tokens], dim=1)
        vectors, cache.inner = self._run(rows, use_cache=True, cache=cache.inner)
        cache.length, cache.unkept = cache.length + tokens.size(1), rows if cache.inner is None else None
        return self.head.logits(vectors[:, -1])

    @torch.no_grad()
    def attention_weights(self, tokens: Tensor) -> list[Tensor]:
        """Each layer's, as (heads, queries, keys), for one row. Only the plain formula leaves them to be seen."""
        usual = self.model.config._attn_implementation
        self.model.set_attn_implementation("eager")
        try:
            layers = self.model(tokens[None], use_cache=False, output_attentions=True).get("attentions")
        finally:
            self.model.set_attn_implementation(usual)
        require(layers, f"{self.base.origin.name} has no attention to show.")
        return [each[0] for each in layers]

    def _run(self, tokens: Tensor, use_cache: bool = False, **more: Any) -> tuple[Tensor, Any]:
        """The vectors that `head` takes, and the cache."""
        part = self.model.base_model if self.head.linear else self.model
        output = part(input_ids=tokens, use_cache=use_cache, **more)
        return output[0], getattr(output, "cache", None)

    def _with_preambles(self, tokens: Tensor, labels: Tensor | None) -> tuple[Tensor, Tensor]:
        labels = torch.tensor([[[NOT_GIVEN, NOT_GIVEN]]]) if labels is None else labels
        given = zip(tokens.tolist(), labels.expand(len(tokens), -1, -1).tolist(), strict=True)
        rows, places = zip(*(self.preamble.added_to(*each, self.shape.positions) for each in given), strict=True)
        return pad_sequence(list(map(tokens.new_tensor, rows)), batch_first=True), tokens.new_tensor(places)
