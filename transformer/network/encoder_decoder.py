"""The original Transformer: an encoder reads the whole source, and a decoder writes the target."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..config import ModelConfig
from ..protocol import IGNORED, Batch
from ..tokens.pair_tokenizer import PAD, START
from .attention import EncoderOutput, padding_mask
from .cache import KVCache
from .gpt import GPT
from .norms import norm
from .stack import Stack, Transformer


class EncoderDecoder(Transformer):
    """With a `joint` vocabulary, both languages share one embedding, so a name is the same vector in both."""

    def __init__(self, config: ModelConfig, source_vocabulary: int, target_vocabulary: int, joint: bool) -> None:
        super().__init__()
        self.config = config
        self.encoder = Stack(config, source_vocabulary, config.encoder_layers)
        self.encoder_norm = norm(config)
        self.decoder = GPT(config, target_vocabulary, cross_attention=True)
        if joint:
            self.encoder.embedding.tokens = self.decoder.embedding.tokens

    def encode(self, sources: Tensor) -> EncoderOutput:
        """Each token of (batch, tokens) sees the whole of its source, before and after it."""
        mask = padding_mask(sources, PAD)
        return EncoderOutput(self.encoder_norm(self.encoder(sources, mask=mask)), mask)

    def forward(self, sources: Tensor, decoder_inputs: Tensor) -> Tensor:
        """In training, the decoder's input is the true translation, one token late: see `teacher_forced`.

        The decoder's padding needs no mask. It comes last, where the causal mask hides it from every real token.
        """
        return self.decoder(decoder_inputs, source=self.encode(sources))

    def target_losses(self, vectors: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
        return self.decoder.head(vectors, targets, smoothing)

    def logits(self, vectors: Tensor) -> Tensor:
        return self.decoder.head.logits(vectors)

    def start_decoding(self, sources: Tensor, capacity: int) -> "DecoderSteps":
        return DecoderSteps(self.decoder, self.encode(sources), KVCache(capacity))


@dataclass
class DecoderSteps:
    """In translation the source is encoded once, and the decoder then reads one new token at each step."""

    decoder: GPT
    source: EncoderOutput
    cache: KVCache

    def next_logits(self, tokens: Tensor) -> Tensor:
        return self.decoder.next_logits(tokens, cache=self.cache, source=self.source)

    def go_on_with(self, hypotheses: Tensor, sources: Tensor | None) -> None:
        if sources is not None:
            self.source = EncoderOutput(self.source.vectors[sources], self.source.mask[sources])
            self.cache.keep_sources(sources)
        self.cache.reorder(hypotheses)


def teacher_forced(sources: Tensor, targets: Tensor) -> Batch:
    """A batch for training. The decoder reads START and then each target token but the last, and predicts them all."""
    decoder_inputs = torch.cat([torch.full_like(targets[:, :1], START), targets[:, :-1]], dim=1)
    return sources, decoder_inputs, targets.masked_fill(targets == PAD, IGNORED)
