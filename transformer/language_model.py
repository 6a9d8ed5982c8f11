"""A network and its tokenizer, kept together: text in, text or scores out."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched, groupby
from pathlib import Path
from typing import Any, Self

import torch

from .config import ModelConfig, Sampling
from .devices import choose_device
from .errors import require
from .formats.model_files import on_device, verified_settings, with_weights, write_model
from .formats.pretrained_files import read_pretrained
from .hub import Repository
from .inference.generation import continuations
from .inference.scoring import Scores, document_nats
from .inference.text_stream import TextStream
from .network.gpt import GPT
from .pretrained.causal import CausalNetwork
from .pretrained.loading import load_untuned
from .pretrained.preamble import Preamble
from .tokens.pretrained.texts import tokenizer_of
from .tokens.steering import Labels, Passage
from .tokens.tokenizer import Tokenizer

PROMPTS_AT_ONCE = 64


@dataclass(frozen=True)
class LanguageModel:
    OBJECTIVE = "language-model"

    network: GPT | CausalNetwork
    tokenizer: Tokenizer
    labels: Labels = field(default_factory=Labels)
    pretraining: str = ""
    """The hub model that the weights descend from, if any."""

    @classmethod
    def load(cls, folder: Path, device: str = "auto") -> Self:
        settings = verified_settings(folder, cls.OBJECTIVE)
        tokenizer, labels = Tokenizer.load(folder), Labels(tuple(settings["labels"]))
        if stored := settings.get("pretrained"):
            causal = CausalNetwork(
                *read_pretrained(folder, stored), Preamble(tokenizer, tuple(settings["start"]), labels)
            )
            causal.trained_context = stored["trained_context"]
            return cls(on_device(causal, device), tokenizer, labels, settings["pretraining"])
        network = GPT(ModelConfig(**settings["model"]), tokenizer.size, len(labels.known))
        return cls(with_weights(network, folder, device), tokenizer, labels, settings["pretraining"])

    @classmethod
    def pretrained(cls, repository: Repository, device: str = "auto") -> Self:
        model, base = load_untuned(repository, choose_device(device))
        tokenizer, start = tokenizer_of(repository)
        network = CausalNetwork(model, base, Preamble(tokenizer, start))
        return cls(on_device(network, device), tokenizer, pretraining=repository.origin.name)

    def untrained(self, device: str = "auto") -> Self:
        """A copy with every weight random, where training would start some at zero."""
        network, random = copy.deepcopy(self.network).cpu(), torch.Generator().manual_seed(0)
        for parameter in network.parameters():
            torch.nn.init.normal_(parameter, std=parameter.size(-1) ** -0.5, generator=random)
        return type(self)(on_device(network, device), self.tokenizer)

    def save(self, folder: Path | str) -> None:
        more: dict[str, Any] = {"labels": self.labels.known, "pretraining": self.pretraining}
        if isinstance(self.network, CausalNetwork):
            more["start"] = self.network.preamble.start
        write_model(Path(folder), self.network, self.tokenizer, self.OBJECTIVE, **more)

    @property
    def caveat(self) -> str:
        """What a reader of this model's scores must know."""
        return self.pretraining and f"The pretraining of {self.pretraining} may have included the test text."

    def score(self, passages: Sequence[str | Passage], report: Callable[[float], None] = lambda done: None) -> Scores:
        """Score every token of each text, given its speaker and year where the model knows them.

        `report` hears what share is done.
        """
        whole = [Passage(each) if isinstance(each, str) else each for each in passages]
        texts, labels = [each.text for each in whole], [self.labels.rows(each.speaker, each.year) for each in whole]
        documents = self.tokenizer.encode(texts)
        nats = document_nats(self.network, documents, labels, self.tokenizer.boundary, report)
        return Scores.of(nats, texts, documents, self.tokenizer)

    def __call__(self, prompts: Sequence[str], **options: Any) -> list[str]:
        return self.generate(prompts, Sampling(**options))

    def piece_by_piece(self, prompt: str, **options: Any) -> Iterator[str]:
        yield prompt
        for _, piece in self.stream([prompt], Sampling(**options)):
            yield piece

    def generate(self, prompts: Sequence[str], config: Sampling | None = None) -> list[str]:
        """Each prompt, followed by its continuation."""
        require(not isinstance(prompts, str), "Give a list of prompts, even for one.")
        texts = list(prompts)
        for row, piece in self.stream(prompts, config):
            texts[row] += piece
        return texts

    def stream(self, prompts: Sequence[str], config: Sampling | None = None) -> Iterator[tuple[int, str]]:
        """The continuations as they are written: which prompt, and its next whole characters."""
        config = config or Sampling()
        self.labels.require_known(config.speaker, config.year)
        labels = self.labels.rows(config.speaker, config.year)
        first = 0
        for streams in self._batches(prompts, config):
            rows = [stream.prompt_tokens for stream in streams]
            steps = continuations(self.network, self.tokenizer, rows, labels, config, first, streams[0].tokens_left)
            while not all(stream.finished for stream in streams):
                for row, token in next(steps).items():
                    if not streams[row].finished and (piece := streams[row].add(token)):
                        yield first + row, piece
            first += len(streams)

    def _batches(self, prompts: Sequence[str], config: Sampling) -> Iterator[tuple[TextStream, ...]]:
        """In order. Empty prompts are kept apart, because a pretrained model reads a shorter preamble before them."""
        streams = (TextStream(self.tokenizer, each, config) for each in prompts)
        for _, alike in groupby(streams, lambda stream: bool(stream.prompt_tokens)):
            yield from batched(alike, PROMPTS_AT_ONCE)
