"""A network and its tokenizer, kept together: text in, text or scores out."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from .batches import Windows
from .config import ModelConfig, Sampling
from .devices import choose_device
from .errors import require
from .generation import continuations
from .gpt import GPT
from .scoring import Scores, document_nats, unigram_nats
from .sizing import Plan
from .text_stream import TextStream
from .token_folder import TokenFolder
from .tokenizer import Tokenizer
from .training import Progress, fit

FORMAT = 1
SETTINGS_FILE, WEIGHTS_FILE = "model.json", "weights.safetensors"
PROMPTS_AT_ONCE = 64


@dataclass(frozen=True)
class LanguageModel:
    network: GPT
    tokenizer: Tokenizer

    @classmethod
    def train(
        cls,
        tokens: TokenFolder,
        plan: Plan,
        report: Callable[[Progress], None] = lambda progress: None,
        started: float | None = None,
    ) -> Self:
        """Train from a token folder. A budget in minutes counts from `started`, a `time.monotonic()`."""
        started = started or time.monotonic()
        torch.manual_seed(plan.training.seed)
        tokenizer = tokens.tokenizer()
        training, validation = (
            Windows(tokens.stream(split), plan.model.context, plan.training.batch_size, plan.training.seed, plan.device)
            for split in ("train", "validation")
        )
        network = GPT(plan.model, tokenizer.size).to(plan.device)
        weights = fit(network, training, validation, plan, started, report)
        return cls._with_weights(plan.model, tokenizer, weights, plan.device)

    @classmethod
    def load(cls, folder: Path, device: str = "auto") -> Self:
        settings = json.loads((folder / SETTINGS_FILE).read_text(encoding="utf-8"))
        require(settings["format"] <= FORMAT, f"A newer Hustings wrote {folder}. Upgrade to load it.")
        config, weights = ModelConfig(**settings["model"]), load_file(folder / WEIGHTS_FILE)
        return cls._with_weights(config, Tokenizer.load(folder), weights, choose_device(device))

    @classmethod
    def _with_weights(
        cls, config: ModelConfig, tokenizer: Tokenizer, weights: dict[str, torch.Tensor], device: str
    ) -> Self:
        network = GPT(config, tokenizer.size)
        network.load_state_dict(weights)
        return cls(network.to(device).eval(), tokenizer)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        settings = {"format": FORMAT, "objective": "language-model", "model": asdict(self.network.config)}
        (folder / SETTINGS_FILE).write_text(json.dumps(settings, indent=2), encoding="utf-8")
        save_file(self.network.state_dict(), folder / WEIGHTS_FILE)
        self.tokenizer.save(folder)

    def score(self, texts: Sequence[str], unigrams_of: TokenFolder | None = None) -> Scores:
        """Score every token of each text: by the network, or by a training split's token counts alone."""
        documents = self.tokenizer.encode(texts)
        if unigrams_of:
            nats = unigram_nats(unigrams_of.stream("train"), documents, self.tokenizer.size)
        else:
            nats = document_nats(self.network, documents, self.tokenizer.boundary)
        sizes = np.array([len(text.encode()) for text in texts])
        return Scores(nats, tokens=np.array([len(tokens) for tokens in documents]), bytes=sizes)

    def generate(self, prompts: Sequence[str], config: Sampling | None = None) -> list[str]:
        """Each prompt, followed by its continuation."""
        texts = list(prompts)
        for row, piece in self.stream(prompts, config):
            texts[row] += piece
        return texts

    def stream(self, prompts: Sequence[str], config: Sampling | None = None) -> Iterator[tuple[int, str]]:
        """The continuations as they are written: which prompt, and its next whole characters."""
        config = config or Sampling()
        for first in range(0, len(prompts), PROMPTS_AT_ONCE):
            # A terminal hands over bytes that are not text as lone surrogates, which have no UTF-8.
            batch = [prompt.encode(errors="replace").decode() for prompt in prompts[first:][:PROMPTS_AT_ONCE]]
            streams = [TextStream(self.tokenizer, prompt, config) for prompt in batch]
            steps = continuations(self.network, self.tokenizer.encode(batch), self.tokenizer.boundary, config, first)
            while not all(stream.finished for stream in streams):
                for row, token in next(steps).items():
                    if not streams[row].finished and (piece := streams[row].add(token)):
                        yield first + row, piece
