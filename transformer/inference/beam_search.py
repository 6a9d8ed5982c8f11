"""Search for the likeliest translations, a token at a time, on the key-value cache."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from ..config import Decoding
from ..network.encoder_decoder import EncoderDecoder
from ..pretrained.seq2seq import Seq2SeqNetwork
from ..protocol import Steps
from ..tokens.pair_tokenizer import END, PAD, START, UNKNOWN

LOOK_AHEAD = 5  # tokens


class Hypothesis(NamedTuple):
    score: float
    """log p(tokens | source) / length ** length_penalty"""
    tokens: list[int]


@torch.inference_mode()
def beam_search(
    network: EncoderDecoder | Seq2SeqNetwork, sources: Tensor, limits: Tensor, config: Decoding, keep: int = 1
) -> list[list[Hypothesis]]:
    """The `keep` best translations of each source, best first, of at most its `limit` tokens with END.

    Each step extends every open hypothesis by every token, and goes on with the `beam` likeliest.
    A beam of 1 is greedy search. Nothing about one source affects another.
    """
    steps: Steps = network.start_decoding(sources, capacity=int(limits.max()))
    found: list[list[Hypothesis]] = [[] for _ in sources]
    owners = list(range(len(sources)))  # the sources that are still being searched
    prefixes = torch.full_like(sources[:, :1, None], START)  # (sources, hypotheses, tokens)
    totals = torch.zeros(len(sources), 1, device=sources.device)  # each hypothesis's log-probability

    while owners:
        length = prefixes.size(2)
        logits = steps.next_logits(prefixes[..., -1].reshape(-1, 1))
        log_probabilities = logits.log_softmax(dim=-1).unflatten(0, totals.shape)
        _forbid(log_probabilities, is_first=length == 1, must_end=limits == length)

        _, hypotheses, vocabulary = log_probabilities.shape
        totals, choices = (
            log_probabilities.add_(totals[..., None]).flatten(1).topk(min(config.beam, hypotheses * vocabulary))
        )
        rows = choices // vocabulary + hypotheses * torch.arange(len(owners), device=choices.device)[:, None]
        prefixes = torch.cat([prefixes.flatten(0, 1)[rows], choices[..., None] % vocabulary], dim=-1)

        ended = (prefixes[..., -1] == END) & totals.isfinite()
        scores, texts = (totals[ended] / length**config.length_penalty).tolist(), prefixes[ended][:, 1:].tolist()
        for (place, _), score, tokens in zip(ended.nonzero().tolist(), scores, texts, strict=True):
            found[owners[place]] = sorted([*found[owners[place]], Hypothesis(score, tokens)], reverse=True)[:keep]
        totals = totals.masked_fill(ended, -math.inf)

        # The first to end need not be the best: an open hypothesis might stay as likely for some tokens more.
        horizon = limits.clamp(max=length + max(LOOK_AHEAD, length // 3))
        best_possible = totals.amax(dim=1) / horizon**config.length_penalty
        to_beat = [found[owner][-1].score if len(found[owner]) == keep else -math.inf for owner in owners]
        going = best_possible > totals.new_tensor(to_beat)
        if any_ended := not going.all():
            owners = [owner for owner, goes in zip(owners, going.tolist(), strict=True) if goes]
            prefixes, totals, limits, rows = prefixes[going], totals[going], limits[going], rows[going]
        steps.go_on_with(rows.flatten(), going if any_ended else None)
    return found


def _forbid(log_probabilities: Tensor, is_first: bool, must_end: Tensor) -> None:
    """Rule out, in (sources, hypotheses, vocabulary), what no translation may hold."""
    log_probabilities[..., [PAD, START, UNKNOWN]] = -math.inf
    if is_first:  # an empty translation has a fair probability, because it makes no other mistake
        log_probabilities[..., END] = -math.inf
    if must_end.any():
        log_probabilities[must_end, :, END + 1 :] = -math.inf
