"""The head's loss in one pass over the logits, for the whole vocabulary or for a shortlist of it."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..network.stack import Head
from ..protocol import IGNORED
from .shortlist import Shortlist


class FusedHead(nn.Module):
    """Takes over a `Head`'s layers. In training, it scores only its `shortlist`, once it has been given one."""

    def __init__(self, plain: Head) -> None:
        super().__init__()
        self.norm, self.output = plain.norm, plain.output
        self.shortlist: Shortlist | None = None

    def forward(self, x: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
        if not self.training:
            return F.cross_entropy(self.output(self.norm(x)), targets, reduction="none", label_smoothing=smoothing)
        return cross_entropy(self.norm(x), self.output.weight, targets, smoothing, self.shortlist)


def cross_entropy(
    x: Tensor, weight: Tensor, targets: Tensor, smoothing: float = 0.0, shortlist: Shortlist | None = None
) -> Tensor:
    """-log softmax(x Wᵀ)[target], in nats, for each row of x."""
    counts, targets = targets != IGNORED, targets.clamp(min=0)
    tokens, inclusion = shortlist or (torch.arange(len(weight)), torch.ones(len(weight)))
    rows, places = F.embedding(tokens, weight), torch.searchsorted(tokens, targets)
    losses = FusedCrossEntropy.apply(x, rows, places, inclusion)
    if smoothing:
        # Smoothing lifts every row that is in the mean, and the softmax pushes only the listed rows down.
        # With the whole vocabulary in the mean, rare tokens would drift upwards and turn up in translations.
        mean_row = (rows / inclusion[:, None]).sum(dim=0) / (1 / inclusion).sum()
        losses = losses + smoothing * (x * (F.embedding(places, rows) - mean_row)).sum(dim=-1)
    return losses * counts


class FusedCrossEntropy(torch.autograd.Function):
    """In one pass over the logits. torch's many passes take half of a small model's step on a CPU."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, targets: Tensor, inclusion: Tensor) -> Tensor:
        errors, target = F.linear(x, weight, -inclusion.log()).softmax(dim=-1), (torch.arange(len(x)), targets)
        right = errors[target].float().clamp(min=1e-30)
        errors[target] -= 1  # the logits' gradient: the probabilities, less what they should have been
        context.save_for_backward(x, weight, errors)
        # -log p, where the target counts only once: an estimate of the loss on the whole vocabulary.
        return torch.log1p((1 - right) / (right * inclusion[targets]))

    @staticmethod
    def backward(context: Any, shares: Tensor) -> tuple[Tensor, Tensor, None, None]:
        x, weight, errors = context.saved_tensors
        shares = shares[:, None]
        return errors @ weight.to(errors) * shares, errors.T @ (x * shares).to(errors), None, None
