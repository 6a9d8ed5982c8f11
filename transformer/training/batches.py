"""How a corpus becomes batches. The training loop knows an dataset only as `Examples`."""

from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from ..protocol import Batch
from ..tokens.steering import NOT_GIVEN, Labels
from ..tokens.token_folder import Stream
from .plan import Plan

LABEL_DROPOUT = 0.35  # of speakers and of years, so that the model can also write with one, or neither


class Examples(Protocol):
    shapes_vary: bool
    every_target: np.ndarray

    def batch(self, step: int) -> Batch:
        """The batch for a step. It depends on the step and the seed alone."""

    def sample(self, tokens: int) -> list[Batch]:
        """The same batches every time, of about this many tokens, from all over the split."""


class Windows:
    """Examples for a language model: stretches of text, where each token's target is the next."""

    shapes_vary = False

    def __init__(self, stream: Stream, labels: Labels, plan: Plan) -> None:
        self.every_target, self.stream = stream.tokens, torch.from_numpy(stream.tokens).to(plan.device)
        self.document_starts = torch.from_numpy(stream.starts).to(plan.device)
        rows = [labels.rows(document.speaker, document.year) for document in stream.documents]
        self.document_labels, self.is_steered = torch.tensor(rows, device=plan.device), bool(labels.known)
        self.length = min(plan.model.context, len(self.stream) - 1)
        self.per_epoch = (len(self.stream) - 1) // self.length
        self.batch_size, self.seed = plan.training.batch_size, plan.training.seed
        self._epoch, self._starts = -1, torch.empty(0)

    def batch(self, step: int) -> Batch:
        starts = []
        position, end = step * self.batch_size, (step + 1) * self.batch_size
        while position < end:
            epoch, first = divmod(position, self.per_epoch)
            starts.append(self._shuffled(epoch)[first : first + end - position])
            position += len(starts[-1])
        tokens, labels, targets = self._windows(torch.cat(starts))
        random = torch.Generator(tokens.device).manual_seed(hash((self.seed, step)))
        withheld = torch.rand(len(tokens), 1, 2, generator=random, device=tokens.device) < LABEL_DROPOUT
        return tokens, labels.masked_fill(withheld, NOT_GIVEN), targets

    def sample(self, tokens: int) -> list[Batch]:
        count = min(self.per_epoch, max(1, tokens // self.length))
        starts = torch.arange(count, device=self.stream.device) * self.per_epoch // count * self.length
        return [self._windows(some) for some in starts.split(self.batch_size)]

    def _shuffled(self, epoch: int) -> Tensor:
        if epoch != self._epoch:
            random = np.random.default_rng([self.seed, epoch])
            # Each epoch cuts the text in other places, so that no window comes round twice.
            starts = random.permutation(self.per_epoch) * self.length + random.integers(self.length)
            self._epoch, self._starts = epoch, torch.from_numpy(starts).to(self.stream.device)
        return self._starts

    def _windows(self, starts: Tensor) -> Batch:
        positions = (starts[:, None] + torch.arange(self.length + 1, device=starts.device)) % len(self.stream)
        tokens = self.stream[positions].long()
        labelled = positions[:, :-1] if self.is_steered else positions[:, :1]
        documents = torch.bucketize(labelled.contiguous(), self.document_starts, right=True) - 1
        return tokens[:, :-1], self.document_labels[documents], tokens[:, 1:].contiguous()
