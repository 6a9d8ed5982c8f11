"""An encoder-decoder and its tokenizer, kept together: text in, translations out."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .config import Decoding, ModelConfig
from .devices import choose_device
from .formats.model_files import on_device, verified_settings, with_weights, write_model
from .formats.pretrained_files import read_pretrained
from .hub import Repository
from .inference.batching import batches_by_length
from .inference.beam_search import Hypothesis, beam_search
from .inference.segments import LengthLimits, PieceTranslator, Scored
from .network.encoder_decoder import EncoderDecoder, teacher_forced
from .pretrained.loading import load_untuned
from .pretrained.seq2seq import Seq2SeqNetwork
from .protocol import IGNORED
from .tokens.pair_tokenizer import PAD
from .tokens.pretrained.pairs import AnyPairTokenizer, PretrainedPairTokenizer, load_pair_tokenizer

TOKENS_AT_ONCE = 8192  # of sources, counted once for each hypothesis
PRETRAINED_TOKENS_AT_ONCE = 4096


@dataclass(frozen=True)
class Translator(PieceTranslator):
    OBJECTIVE = "translator"

    network: EncoderDecoder | Seq2SeqNetwork
    tokenizer: AnyPairTokenizer
    limits: LengthLimits
    pretraining: str = ""

    @classmethod
    def new(cls, config: ModelConfig, tokenizer: AnyPairTokenizer, limits: LengthLimits) -> Self:
        network = EncoderDecoder(config, len(tokenizer.source), len(tokenizer.target), tokenizer.is_joint)
        return cls(network, tokenizer, limits)

    @classmethod
    def load(cls, folder: Path, device: str = "auto") -> Self:
        settings = verified_settings(folder, cls.OBJECTIVE)
        tokenizer, limits = load_pair_tokenizer(folder), LengthLimits(**settings["reach"])
        if isinstance(tokenizer, PretrainedPairTokenizer):
            network = Seq2SeqNetwork(*read_pretrained(folder, settings["pretrained"]), tokenizer)
            network.trained_context = settings["pretrained"]["trained_context"]
            return cls(on_device(network, device), tokenizer, limits, network.base.origin.name)
        model = cls.new(ModelConfig(**settings["model"]), tokenizer, limits)
        with_weights(model.network, folder, device)
        return model

    @classmethod
    def pretrained(cls, repository: Repository, tokenizer: PretrainedPairTokenizer, device: str = "auto") -> Self:
        """The tokenizer holds the direction."""
        network = Seq2SeqNetwork(*load_untuned(repository, choose_device(device)), tokenizer)
        limits = LengthLimits(sentences=1, tokens=min(200, network.context), growth=3)
        return cls(on_device(network, device), tokenizer, limits, repository.origin.name)

    def save(self, folder: Path | str) -> None:
        write_model(Path(folder), self.network, self.tokenizer, self.OBJECTIVE, reach=asdict(self.limits))

    @property
    def caveat(self) -> str:
        """What a reader of this model's scores must know."""
        return self.pretraining and f"The pretraining of {self.pretraining} may have included the test text."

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
        at_once = PRETRAINED_TOKENS_AT_ONCE if self.pretraining else TOKENS_AT_ONCE
        for places in batches_by_length(list(map(len, sources)), at_once // config.beam):
            limits = [min(self.network.context, self.limits.most_tokens(len(sources[place]))) for place in places]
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
            vectors = self.network(source, written)[real]
            nats += self.network.target_losses(vectors, answers[real]).sum().item()
            correct += (self.network.logits(vectors).argmax(dim=-1) == answers[real]).sum().item()
            tokens += len(vectors)
        return {"loss": nats / tokens, "token_accuracy": correct / tokens}

    def _padded(self, rows: list[list[int]], places: list[int]) -> Tensor:
        chosen = [torch.tensor(rows[place][: self.network.context]) for place in places]
        return pad_sequence(chosen, batch_first=True, padding_value=PAD).to(self.network.device)
