"""From logits to one token. In numpy, which sorts a vocabulary many times faster than torch does."""

import numpy as np

from ..config import Sampling

TOKEN_BITS = 2**29 - 1  # the last of a float64, which a float32 leaves empty


def sample(logits: np.ndarray, draws: np.ndarray, config: Sampling) -> np.ndarray:
    """A token for each row of (batch, vocabulary), picked by that row's draw from [0, 1).

    Each row brings its own draw, so that its text does not depend on the rest of the batch.
    """
    if config.temperature == 0:
        return logits.argmax(axis=1)
    rows, (likeliest, tokens) = np.arange(len(logits)), ranked(logits, config.top_k)
    totals = np.exp((likeliest - likeliest[:, :1]) / config.temperature).cumsum(axis=1)
    # The nucleus ends with the token that takes the total of the top_k to top_p.
    nucleus = totals[rows, (totals >= config.top_p * totals[:, -1:]).argmax(axis=1)]
    return tokens[rows, (totals > (draws * nucleus)[:, None]).argmax(axis=1)]


def ranked(logits: np.ndarray, count: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Each row's `count` highest logits, or all, from the highest down; and their tokens."""
    # Sorting numbers is several times faster than sorting their places, so each carries its token in its last bits.
    marked = np.maximum(logits, -1e38, dtype=np.float32).astype(np.float64)
    marked.view(np.int64)[:] |= np.arange(logits.shape[1])
    if 0 < count < logits.shape[1]:
        marked.partition(-count)
        marked = marked[:, -count:]
    marked.sort()
    return marked[:, ::-1], marked[:, ::-1].view(np.int64) & TOKEN_BITS
