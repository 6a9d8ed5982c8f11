"""From logits to one token."""

import torch
from torch import Tensor

from .config import Sampling


def sample(logits: Tensor, draws: Tensor, config: Sampling) -> Tensor:
    """A token for each row of (batch, vocabulary), picked by that row's draw from [0, 1).

    Each row brings its own draw, so that its text does not depend on the rest of the batch.
    """
    if config.temperature == 0:
        return logits.argmax(dim=-1)
    logits, tokens = logits.topk(min(config.top_k or logits.size(-1), logits.size(-1)))
    cumulative = ((logits - logits[:, :1]).double() / config.temperature).softmax(dim=-1).cumsum(dim=-1)
    # The nucleus ends with the token that takes the total to top_p.
    last = torch.searchsorted(cumulative, config.top_p * cumulative[:, -1:])
    picked = torch.searchsorted(cumulative, draws[:, None] * cumulative.gather(1, last))
    return tokens.gather(1, picked)[:, 0]
