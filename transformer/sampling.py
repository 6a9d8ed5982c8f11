"""From logits to one token. In numpy, which sorts a vocabulary many times faster than torch does."""

import numpy as np

from .config import Sampling


def sample(logits: np.ndarray, draws: np.ndarray, config: Sampling) -> np.ndarray:
    """A token for each row of (batch, vocabulary), picked by that row's draw from [0, 1).

    Each row brings its own draw, so that its text does not depend on the rest of the batch.
    """
    if config.temperature == 0:
        return logits.argmax(axis=1)
    weights = np.exp((logits - logits.max(axis=1, keepdims=True)).astype(float) / config.temperature)

    # The nucleus ends with the token that takes the total of the top_k to top_p.
    likeliest = np.sort(weights)[:, ::-1][:, : config.top_k or None]
    totals = likeliest.cumsum(axis=1)
    last = (totals < config.top_p * totals[:, -1:]).sum(axis=1, keepdims=True)
    weights[weights < np.take_along_axis(likeliest, last, axis=1)] = 0

    totals = weights.cumsum(axis=1)
    return (totals <= draws[:, None] * totals[:, -1:]).sum(axis=1)
