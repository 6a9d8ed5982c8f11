"""A sequence-to-sequence model of transformers, with the calls that our own encoder-decoder has."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from ..protocol import IGNORED
from ..tokens.pair_tokenizer import END, SPECIAL
from ..tokens.pretrained.pairs import PretrainedPairTokenizer
from .network import Base, PretrainedNetwork


class Seq2SeqNetwork(PretrainedNetwork):
    """It is given rows, as our own translators are, and turns them into the model's token ids."""

    ids: Tensor
    start: Tensor

    def __init__(self, model: Any, base: Base, tokenizer: PretrainedPairTokenizer) -> None:
        super().__init__(model, base)
        first = model.generation_config.decoder_start_token_id
        # The decoder starts from a token of its own, and then from the target language's code if there is one.
        start = [model.config.decoder_start_token_id if first is None else first, *tokenizer.target_start]
        self.register_buffer("start", torch.tensor(start), persistent=False)
        ids = [*tokenizer.special_ids, *range(max(len(tokenizer.source), self.shape.vocabulary))]
        self.register_buffer("ids", torch.tensor(ids), persistent=False)
        self.unwritable = [*tokenizer.unwritable, *range(len(tokenizer.target), len(SPECIAL) + self.shape.vocabulary)]
        self._split_off_head()

    def probe(self) -> Tensor:
        rows = torch.tensor([[9, 10, END]], device=self.device)
        return self(rows, rows)

    @property
    def longest(self) -> int:
        return self.shape.positions - len(self.start)

    def forward(self, sources: Tensor, decoder_inputs: Tensor) -> Tensor:
        written = torch.cat([self.start.expand(len(sources), -1), self.ids[decoder_inputs[:, 1:]]], dim=1)
        return self.decode(written, *self.encode(sources))[0][:, len(self.start) - 1 :]

    def head_targets(self, targets: Tensor) -> Tensor:
        return self.ids[targets.clamp(min=0)].masked_fill(targets == IGNORED, IGNORED)

    def logits(self, vectors: Tensor) -> Tensor:
        """A score for each row. The model's end token has moved to END, and its other special tokens have none."""
        logits = F.pad(self.head.logits(vectors), (len(SPECIAL), 0), value=-math.inf)
        logits[..., END] = logits[..., len(SPECIAL) + self.ids[END]]
        logits[..., self.unwritable] = -math.inf
        return logits

    def encode(self, sources: Tensor) -> tuple[Tensor, Tensor]:
        """The vectors and their mask. A source holds the model's own special tokens, so our END is left out."""
        sources = sources[:, :-1]
        mask = sources >= len(SPECIAL)
        return self.model.get_encoder()(input_ids=self.ids[sources], attention_mask=mask.long())[0], mask.long()

    def decode(self, written: Tensor, source: Tensor, mask: Tensor, **more: Any) -> tuple[Tensor, Any]:
        """The vectors that `head` takes, and the cache."""
        options = {"use_cache": False} | more
        if self.head.linear:
            decoder = self.model.get_decoder()
            output = decoder(input_ids=written, encoder_hidden_states=source, encoder_attention_mask=mask, **options)
        else:
            output = self.model(decoder_input_ids=written, encoder_outputs=(source,), attention_mask=mask, **options)
        return output[0], getattr(output, "cache", None)

    def start_decoding(self, sources: Tensor, capacity: int) -> "Seq2SeqSteps":
        return Seq2SeqSteps(self, sources)


class Seq2SeqSteps:
    """Decodes a token at a time. transformers wants a copy of the source for each hypothesis."""

    def __init__(self, network: Seq2SeqNetwork, sources: Tensor) -> None:
        self.network, (self.source, self.mask) = network, network.encode(sources)
        self.cache: Any = None

    def next_logits(self, tokens: Tensor) -> Tensor:
        network = self.network
        written = network.start.expand(len(tokens), -1) if self.cache is None else network.ids[tokens]
        vectors, self.cache = network.decode(written, self.source, self.mask, use_cache=True, cache=self.cache)
        return network.logits(vectors[:, -1])

    def go_on_with(self, hypotheses: Tensor, sources: Tensor | None) -> None:
        self.cache.self_attention_cache.reorder_cache(hypotheses)
        # Hypotheses of one source have the same copy, so moving among them changes nothing.
        if sources is not None or len(hypotheses) != len(self.source):
            self.source, self.mask = self.source[hypotheses], self.mask[hypotheses]
            self.cache.cross_attention_cache.reorder_cache(hypotheses)
