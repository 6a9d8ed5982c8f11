"""Where each head of a model looks, as it reads one text."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .config import Decoding
from .errors import UserError, require
from .language_model import LanguageModel
from .models import AnyModel
from .network.attention import CrossAttention, MultiHeadAttention, attention, fused_attention
from .network.encoder_decoder import EncoderDecoder
from .pretrained.causal import CausalNetwork
from .tokens.pair_tokenizer import END, SPECIAL, START, PairTokenizer, Vocabulary
from .tokens.tokenizer import Detokenizer, Tokenizer
from .translator import Translator

MOST_TOKENS = 64  # more cannot be read on one page
NAMES = dict(zip(SPECIAL, ("<pad>", "<start>", "<end>", "<unk>"), strict=True))


@dataclass(frozen=True)
class AttentionMap:
    """One layer's weights, as (heads, queries, keys). Each row adds up to 1."""

    title: str
    weights: np.ndarray
    queries: list[str]
    keys: list[str]
    unread: int = 0
    """Tokens at the start of the text that were left out."""


def attention_maps(model: AnyModel, text: str, decoding: Decoding | None = None) -> list[AttentionMap]:
    """A language model's, on as much of the end of `text` as it can see. A translator's, as it translates `text`."""
    require(text.strip(), "Give a text to read.")
    text = text.encode(errors="replace").decode()
    return _translating(model, text, decoding) if isinstance(model, Translator) else _reading(model, text)


def _reading(model: LanguageModel, text: str) -> list[AttentionMap]:
    network, (tokens,) = model.network, model.tokenizer.encode([text])
    unread = max(0, len(tokens) - min(MOST_TOKENS, network.context))
    tokens, pieces = tokens[unread:], _pieces(model.tokenizer, tokens)[unread:]
    require(any(pieces), "The model's tokenizer makes nothing of this text.")
    row = torch.tensor(tokens, device=network.device)
    if isinstance(network, CausalNetwork):
        start = network.preamble.start
        layers, pieces = (
            network.attention_weights(row.new_tensor([*start, *tokens])),
            [NAMES[START]] * len(start) + pieces,
        )
    else:
        with _watching(network) as weights:
            network(row[None])
        layers = list(weights.values())
    return [_map(f"Layer {number}", each, pieces, pieces, unread) for number, each in enumerate(layers, 1)]


def _translating(model: Translator, text: str, decoding: Decoding | None) -> list[AttentionMap]:
    network, tokenizer = model.network, model.tokenizer
    if not (isinstance(network, EncoderDecoder) and isinstance(tokenizer, PairTokenizer)):
        raise UserError("A pretrained translator has no attention maps. Name one that was trained from scratch.")
    (source,) = tokenizer.encode_sources([text])
    most = min(MOST_TOKENS, network.config.context)
    require(len(source) <= most, f"The text has {len(source):,} tokens, and the limit is {most}. Give one sentence.")
    ((best,),) = model.hypotheses([source], decoding or Decoding(), keep=1)
    written = [START, *best.tokens[:-1]]
    with _watching(network) as weights:
        network(*(torch.tensor([rows], device=network.device) for rows in (source, written)))

    read, seen = _row_pieces(tokenizer.source, source), _row_pieces(tokenizer.target, written)
    coming = [*seen[1:], NAMES[END]]  # a row is named for the token that it is about to write
    layers: dict[str, list[tuple[Tensor, list[str], list[str]]]] = {"Cross-attention": [], "Encoder": [], "Decoder": []}
    for layer, each in weights.items():
        if isinstance(layer, CrossAttention):
            layers["Cross-attention"].append((each, coming, read))
        elif layer in network.encoder.modules():
            layers["Encoder"].append((each, read, read))
        else:
            layers["Decoder"].append((each, seen, seen))
    return [_map(f"{kind}, layer {n}", *each) for kind, some in layers.items() for n, each in enumerate(some, 1)]


@contextmanager
def _watching(network: nn.Module) -> Iterator[dict[MultiHeadAttention, Tensor]]:
    """Every layer attends by the plain formula, and leaves its weights in the dictionary."""
    weights: dict[MultiHeadAttention, Tensor] = {}

    def watched(layer: MultiHeadAttention) -> Callable[..., Tensor]:
        def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
            # With the identity matrix for values, what is gathered is the weights themselves.
            weights[layer] = attention(queries, keys, torch.eye(keys.size(-2), device=keys.device), mask)[0]
            return weights[layer] @ values

        return attend

    layers: list[Any] = [each for each in network.modules() if isinstance(each, MultiHeadAttention)]
    for layer in layers:
        layer.attend = watched(layer)
    try:
        with torch.no_grad():
            yield weights
    finally:
        for layer in layers:
            layer.attend = fused_attention


def _pieces(tokenizer: Tokenizer, tokens: Sequence[int]) -> list[str]:
    """Each token's text. One that holds only the start of a character has none."""
    detokenizer = Detokenizer(tokenizer)
    return [detokenizer.add(token, is_last=place == len(tokens)) for place, token in enumerate(tokens, 1)]


def _row_pieces(vocabulary: Vocabulary, rows: Sequence[int]) -> list[str]:
    tokens = [vocabulary.tokens[row - len(SPECIAL)] for row in rows if row not in SPECIAL]
    pieces = iter(_pieces(vocabulary.tokenizer, tokens))
    return [NAMES.get(row) or next(pieces) for row in rows]


def _map(title: str, weights: Tensor, queries: list[str], keys: list[str], unread: int = 0) -> AttentionMap:
    """The tokens of one character become one row, and one column."""
    rows, columns = _groups(queries), _groups(keys)
    merged = (rows / rows.sum(axis=1, keepdims=True)) @ weights.cpu().numpy() @ columns.T
    return AttentionMap(title, merged, list(filter(None, queries)), list(filter(None, keys)), unread)


def _groups(pieces: list[str]) -> np.ndarray:
    """(pieces with text, tokens): which tokens make up each."""
    ended = np.cumsum([bool(piece) for piece in pieces])
    return np.arange(ended[-1])[:, None] == np.minimum([0, *ended[:-1]], ended[-1] - 1)
