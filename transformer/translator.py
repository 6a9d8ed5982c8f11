"""An encoder-decoder and its tokenizer, kept together: text in, translations out."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .config import Decoding, ModelConfig
from .formats.model_files import verified_settings, with_weights, write_model
from .inference.batching import batches_by_length
from .inference.beam_search import Hypothesis, beam_search
from .inference.segments import LengthLimits, PieceTranslator, Scored
from .network.encoder_decoder import EncoderDecoder, teacher_forced
from .protocol import IGNORED
from .tokens.pair_tokenizer import PAD, PairTokenizer

TOKENS_AT_ONCE = 8192  # of sources, counted once for each hypothesis


@dataclass(frozen=True)
class Translator(PieceTranslator):
    OBJECTIVE = "translator"

    network: EncoderDecoder
    tokenizer: PairTokenizer
    limits: LengthLimits
    pretraining: str = ""

    @classmethod
    def new(cls, config: ModelConfig, tokenizer: PairTokenizer, limits: LengthLimits) -> Self:
        network = EncoderDecoder(config, len(tokenizer.source), len(tokenizer.target), tokenizer.is_joint)
        return cls(network, tokenizer, limits)

    @classmethod
    def load(cls, folder: Path, device: str = "auto") -> Self:
        settings = verified_settings(folder, cls.OBJECTIVE)
        model = cls.new(ModelConfig(**settings["model"]), PairTokenizer.load(folder), LengthLimits(**settings["reach"]))
        with_weights(model.network, folder, device)
        return model

    def save(self, folder: Path | str) -> None:
        write_model(Path(folder), self.network, self.tokenizer, self.OBJECTIVE, reach=asdict(self.limits))

    @property
    def languages(self) -> tuple[str, str]:
        return self.tokenizer.languages

    def __call__(self, texts: Sequence[str], **options: Any) -> list[str]:
        return self.translate(texts, Decoding(**options))

    def piece_by_piece(self, text: str, **options: Any) -> Iterator[str]:
        yield from self([text], **options)

    def hypotheses(self, sources: list[list[int]], config: Decoding, keep: int) -> list[list[Hypothesis]]:
        """The `keep` best for each encoded source, as tokens."""
        found: dict[int, list[Hypothesis]] = {}
        for places in batches_by_length(list(map(len, sources)), TOKENS_AT_ONCE // config.beam):
            limits = [
                min(self.network.config.context, self.limits.most_tokens(len(sources[place]))) for place in places
            ]
            batch = self._padded(sources, places)
            found |= zip(places, beam_search(self.network, batch, batch.new_tensor(limits), config, keep), strict=True)
        return [found[place] for place in range(len(sources))]

    def _pieces(self, line: str) -> list[str]:
        return self.limits.pieces(line, lambda text: len(self.tokenizer.source.encode([text])[0]))

    def _search(self, texts: list[str], config: Decoding, keep: int) -> list[list[Scored]]:
        found = self.hypotheses(self.tokenizer.encode_sources(texts), config, keep)
        return [[(score, self.tokenizer.target.decode(tokens)) for score, tokens in options] for options in found]

    @torch.inference_mode()
    def forced_scores(self, sources: Sequence[str], targets: Sequence[str]) -> dict[str, float]:
        """How well it predicts each token of the true translations from those before. Only the context counts."""
        sides = self.tokenizer.encode_sources(sources), self.tokenizer.target.encode(targets)
        nats = correct = tokens = 0.0
        for places in batches_by_length(list(map(len, sides[1])), TOKENS_AT_ONCE // 4):
            source, written, answers = teacher_forced(*(self._padded(side, places) for side in sides))
            real = answers != IGNORED
            logits = self.network.decoder.head.logits(self.network(source, written)[real])
            nats += torch.nn.functional.cross_entropy(logits, answers[real], reduction="sum").item()
            correct += (logits.argmax(dim=-1) == answers[real]).sum().item()
            tokens += len(logits)
        return {"loss": nats / tokens, "token_accuracy": correct / tokens}

    def _padded(self, rows: list[list[int]], places: list[int]) -> Tensor:
        chosen = [torch.tensor(rows[place][: self.network.config.context]) for place in places]
        return pad_sequence(chosen, batch_first=True, padding_value=PAD).to(self.network.device)
