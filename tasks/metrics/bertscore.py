"""BERTScore: how close a translation's words are to the reference's, in a pretrained encoder's space."""

from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np

from transformer.devices import choose_device
from transformer.errors import require
from transformer.hub import quietly

from ..corpus.languages import base_code
from .tally import Tally, mean_of

# The library's choices, but for English: its roberta-large takes three times as long as this.
MODELS = {"en": "roberta-base", "zh": "bert-base-chinese"}
MULTILINGUAL = "bert-base-multilingual-cased"
PARTS = ("precision", "recall", "f1")


class BertScore:
    def __init__(self, language: str, device: str) -> None:
        name = MODELS.get(base_code(language), MULTILINGUAL)
        require(find_spec("bert_score"), "It needs the extra `compare`: pip install -e '.[compare]'")
        with quietly(name):
            from bert_score import BERTScorer
            from bert_score.utils import model2layers

            owner = "FacebookAI" if name.startswith("roberta") else "google-bert"
            self._scorer = BERTScorer(f"{owner}/{name}", model2layers[name], device=choose_device(device))
        self.signature: str = self._scorer.hash
        if name.startswith("roberta"):
            # The library asks for the space before the first word in a way that transformers 5 ignores.
            self._scorer._tokenizer.backend_tokenizer.pre_tokenizer.add_prefix_space = True
            self.signature += "_prefix-space"

    def __call__(self, translations: Sequence[str], references: Sequence[str]) -> dict[str, Tally]:
        """An empty translation scores 0. The library would fail on it."""
        said = [place for place, text in enumerate(translations) if text.strip()]
        scores = np.zeros((len(PARTS), len(translations)))
        if said:
            parts = self._scorer.score([translations[place] for place in said], [references[place] for place in said])
            scores[:, said] = [part.numpy() for part in parts]
        return {f"bertscore_{part}": mean_of(part, list(row)) for part, row in zip(PARTS, scores, strict=True)}
