"""The original Transformer: an encoder reads the whole source, and a decoder writes the target."""

from typing import Any

from torch import Tensor

from ..config import ModelConfig
from ..tokens.pair_tokenizer import PAD
from .attention import Encoded, padding_mask
from .gpt import GPT
from .norms import norm
from .stack import Network, Stack


class EncoderDecoder(Network):
    def __init__(self, config: ModelConfig, source_vocabulary: int, target_vocabulary: int, joint: bool) -> None:
        super().__init__()
        self.config = config
        self.encoder = Stack(config, source_vocabulary, config.encoder_layers)
        self.encoder_norm = norm(config)
        self.decoder = GPT(config, target_vocabulary, cross=True)
        if joint:  # a name is then the same vector in both languages
            self.encoder.embedding.tokens = self.decoder.embedding.tokens

    def encode(self, sources: Tensor) -> Encoded:
        """Each token of (batch, tokens) sees the whole of its source, before and after it."""
        visible = padding_mask(sources, PAD)
        return Encoded(self.encoder_norm(self.encoder(sources, visible=visible)), visible)

    def forward(self, sources: Tensor, written: Tensor) -> Tensor:
        """Teacher forcing: the decoder is given the true translation, and sees it up to each position.

        Its padding comes last, where the causal mask hides it from every real token.
        """
        return self.decoder(written, source=self.encode(sources))

    def losses(self, sources: Tensor, written: Tensor, targets: Tensor, /, **options: Any) -> Tensor:
        return self.decoder.head(self(sources, written).flatten(0, 1), targets.flatten(), **options)
