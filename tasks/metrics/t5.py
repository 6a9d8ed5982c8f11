"""A pretrained T5 as a translator, to compare with."""

import torch

from transformer.config import HUB_PREFIX, Decoding
from transformer.devices import choose_device
from transformer.errors import require
from transformer.inference.batching import batches_by_length
from transformer.inference.segments import LengthLimits, PieceTranslator, Scored

from ..corpus.languages import base_code, english_name
from .pretrained import loading

DIRECTIONS = (("en", "fr"), ("en", "de"), ("en", "ro"))
CAVEAT = "was not trained on this corpus"
CHARACTERS_AT_ONCE = 3000
LIMITS = LengthLimits(sentences=1, tokens=200, growth=3)


def lacks(languages: tuple[str, str]) -> str:
    """Why T5 has no score in this direction, if it has none."""
    source, target = map(english_name, languages)
    return "" if tuple(map(base_code, languages)) in DIRECTIONS else f"T5 does not translate {source} to {target}."


class T5(PieceTranslator):
    def __init__(self, name: str, languages: tuple[str, str], device: str) -> None:
        require(not lacks(languages), f"{lacks(languages)} It translates English to French, German and Romanian.")
        self._languages, repository = languages, name.removeprefix(HUB_PREFIX)
        self._prefix = "translate {} to {}: ".format(*map(english_name, languages))
        with loading(name):
            from transformers import AutoTokenizer, T5ForConditionalGeneration

            self._tokenizer = AutoTokenizer.from_pretrained(repository)
            self._network = T5ForConditionalGeneration.from_pretrained(repository).eval()
        self._network.to(choose_device(device))

    @property
    def languages(self) -> tuple[str, str]:
        return self._languages

    def _pieces(self, line: str) -> list[str]:
        return LIMITS.pieces(line, lambda text: len(self._tokenizer.tokenize(text)))

    @torch.inference_mode()
    def _search(self, texts: list[str], config: Decoding, keep: int) -> list[list[Scored]]:
        found: dict[str, list[Scored]] = {}
        for places in batches_by_length([len(self._prefix + text) for text in texts], CHARACTERS_AT_ONCE):
            batch = [texts[place] for place in places]
            inputs = self._tokenizer([self._prefix + text for text in batch], padding=True, return_tensors="pt")
            # The start token comes from the model's own settings. The default limit, 20 tokens, would cut sentences.
            written = self._network.generate(
                **inputs.to(self._network.device),
                num_beams=config.beam,
                num_return_sequences=keep,
                length_penalty=config.length_penalty,
                min_new_tokens=1,
                max_new_tokens=LIMITS.most_tokens(inputs["input_ids"].size(1)),
            )
            decoded = iter(self._tokenizer.batch_decode(written, skip_special_tokens=True))
            found |= {text: [(-rank, next(decoded).strip()) for rank in range(keep)] for text in batch}
        return [found[text] for text in texts]
