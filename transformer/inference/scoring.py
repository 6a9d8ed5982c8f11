"""How surprised a network is by text: every token of it, once."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from ..protocol import IGNORED, Network
from ..tokens.tokenizer import Detokenizer, Tokenizer
from .batching import batches_by_length

TOKENS_AT_ONCE = 2048
MOST_OVERLAP = 128
CORRECTION_BYTES = 2  # to say where a correction goes, and how long it is


@dataclass(frozen=True)
class Scores:
    """One entry for each document."""

    nats: np.ndarray
    """What its tokens cost the model."""
    tokens: np.ndarray
    unknown_tokens: np.ndarray
    bytes: np.ndarray
    correction_bytes: np.ndarray
    """What it takes to spell out whatever decoding the tokens does not restore."""

    @classmethod
    def of(
        cls, nats: np.ndarray, texts: Sequence[str], documents: Sequence[list[int]], tokenizer: Tokenizer
    ) -> "Scores":
        unknown = -1 if tokenizer.unknown is None else tokenizer.unknown
        counts = [
            (len(tokens), tokens.count(unknown), len(text.encode()), corrections(text, tokens, tokenizer))
            for text, tokens in zip(texts, documents, strict=True)
        ]
        return cls(nats, *np.array(counts).T)

    @classmethod
    def from_dict(cls, lists: dict[str, list[float]]) -> "Scores":
        return cls(**{name: np.array(values) for name, values in lists.items()})

    def as_dict(self) -> dict[str, list[float]]:
        return {name: values.tolist() for name, values in vars(self).items()}

    def __getitem__(self, documents: list[int]) -> "Scores":
        return Scores(**{name: values[documents] for name, values in vars(self).items()})

    @property
    def bits(self) -> np.ndarray:
        """Enough to write each document again exactly."""
        return self.nats / math.log(2) + 8 * self.correction_bytes

    @property
    def bits_per_byte(self) -> float:
        """Unlike the loss, this compares models whose tokenizers differ."""
        return float(self.bits.sum() / self.bytes.sum())

    def metrics(self) -> dict[str, float]:
        loss = float(self.nats.sum() / self.tokens.sum())
        return {
            "loss": loss,
            "perplexity": math.exp(min(loss, 700)),
            "bits_per_byte": self.bits_per_byte,
            "unknown_share": float(self.unknown_tokens.sum() / self.tokens.sum()),
        }


def corrections(text: str, tokens: list[int], tokenizer: Tokenizer) -> int:
    """Bytes that mend the decoded tokens into the text. Without them, calling every word unknown would win."""
    if tokenizer.unknown not in tokens and tokenizer.decode(tokens) == text:
        return 0
    detokenizer, start, total = Detokenizer(tokenizer), 0, 0
    for token, end in zip(tokens, tokenizer.ends(text), strict=True):
        if piece := detokenizer.add(token):
            total += _correction(piece, text[start:end], token == tokenizer.unknown)
            start = max(start, end)
    return total + _correction("", text[start:], False)


def _correction(decoded: str, original: str, is_unknown: bool) -> int:
    if is_unknown:
        return len(original.encode()) + 1  # the token itself says where
    if decoded == original:
        return 0
    # Most often the word is right and the white space before it is not.
    return len(original.removesuffix(decoded.lstrip()).encode()) + CORRECTION_BYTES


def windows(length: int, context: int) -> Iterator[tuple[int, int, int]]:
    """(start, first position scored, end) of windows that score each of `length` positions once.

    They overlap, so that only a document's opening is predicted from little context.
    """
    scored, stride = 0, context - min(context // 2, MOST_OVERLAP)
    while scored < length:
        end = min(length, scored + (stride if scored else context))
        yield max(0, end - context), scored, end
        scored = end


@torch.inference_mode()
def document_nats(
    network: Network,
    documents: Sequence[Sequence[int]],
    labels: Sequence[tuple[int, int]],
    boundary: int,
    report: Callable[[float], None] = lambda done: None,
) -> np.ndarray:
    """-log p(document | its labels) for each, read from its own start."""
    context, device = network.context, network.device
    rows = []
    for number, document in enumerate(documents):
        tokens = torch.tensor([boundary, *document])
        for start, first_scored, end in windows(len(document), context):
            targets = tokens[start + 1 : end + 1].clone()
            targets[: first_scored - start] = IGNORED
            rows.append((number, tokens[start:end], targets))

    nats, done = np.zeros(len(documents)), 0
    for places in batches_by_length([len(inputs) for _, inputs, _ in rows], TOKENS_AT_ONCE):
        numbers, inputs, answers = zip(*(rows[place] for place in places), strict=True)
        # Padding goes at the end, where the causal mask hides it from every real token.
        tokens = pad_sequence(list(inputs), batch_first=True).to(device)
        targets = pad_sequence(list(answers), batch_first=True, padding_value=IGNORED).to(device)
        x = network(tokens, torch.tensor([[labels[number]] for number in numbers], device=device))
        scored = targets != IGNORED  # the head is the costly part, so it skips the overlap
        owners = np.repeat(numbers, scored.sum(dim=1).tolist())
        np.add.at(nats, owners, network.target_losses(x[scored], targets[scored]).cpu().numpy().astype(float))
        done += len(places)
        report(done / len(rows))
    return nats


def unigram_scores(training: np.ndarray, texts: Sequence[str], tokenizer: Tokenizer) -> Scores:
    """The scores of a model that knows only how often each token came in training."""
    counts = np.bincount(training, minlength=tokenizer.size) + 1
    surprise, documents = -np.log(counts / counts.sum()), tokenizer.encode(texts)
    return Scores.of(np.array([surprise[tokens].sum() for tokens in documents]), texts, documents, tokenizer)
