"""Keep a continuation from going round in circles."""

from collections import defaultdict, deque
from collections.abc import Iterable

import numpy as np

BANNED = -1e9  # finite, so that a row with every token banned still has a choice


class Repetition:
    """What one row has said so far, its prompt included."""

    def __init__(self, prompt: Iterable[int], penalty: float, ngram: int) -> None:
        self.penalty, self.ngram = penalty, ngram
        self._said: set[int] = set()
        self._followers: dict[tuple[int, ...], set[int]] = defaultdict(set)
        self._latest: deque[int] = deque(maxlen=max(0, ngram - 1))
        for token in prompt:
            self.add(token)

    def add(self, token: int) -> None:
        self._said.add(token)
        if self.ngram:
            self._followers[tuple(self._latest)].add(token)
            self._latest.append(token)

    def discourage(self, logits: np.ndarray) -> None:
        """Lower, in place, the logits of tokens that would repeat."""
        if self.penalty != 1 and self._said:
            said = list(self._said)
            # Dividing a negative logit would raise it (Keskar et al. 2019).
            logits[said] = np.where(logits[said] > 0, logits[said] / self.penalty, logits[said] * self.penalty)
        if followers := self._followers.get(tuple(self._latest)):
            logits[list(followers)] = BANNED
