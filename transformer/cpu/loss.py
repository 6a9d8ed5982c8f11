"""Cross-entropy: how surprised a network is by each target."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from .shortlist import Shortlist

IGNORED = -100  # a target that costs nothing, such as padding


def cross_entropy(
    x: Tensor, weight: Tensor, targets: Tensor, smoothing: float = 0.0, shortlist: Shortlist | None = None
) -> Tensor:
    """-log softmax(x Wᵀ)[target], in nats, for each row of x.

    `smoothing` spreads that share of the target over all tokens, which curbs overconfidence.
    """
    if not (x.is_cpu and x.requires_grad):
        return F.cross_entropy(F.linear(x, weight), targets, reduction="none", label_smoothing=smoothing)

    counts, targets = targets != IGNORED, targets.clamp(min=0)
    tokens, chances = shortlist or (torch.arange(len(weight)), torch.ones(len(weight)))
    rows, places = F.embedding(tokens, weight), torch.searchsorted(tokens, targets)
    losses = FusedCrossEntropy.apply(x, rows, places, chances)
    if smoothing:
        # Smoothing lifts every row that is in the mean, and the softmax pushes only the listed rows down.
        # With the whole vocabulary in the mean, rare tokens would drift upwards and turn up in translations.
        mean_row = (rows / chances[:, None]).sum(dim=0) / (1 / chances).sum()
        losses = losses + smoothing * (x * (F.embedding(places, rows) - mean_row)).sum(dim=-1)
    return losses * counts


class FusedCrossEntropy(torch.autograd.Function):
    """In one pass over the logits. torch's many passes take half of a small model's step on a CPU."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, targets: Tensor, chances: Tensor) -> Tensor:
        errors, target = F.linear(x, weight, -chances.log()).softmax(dim=-1), (torch.arange(len(x)), targets)
        right = errors[target].float().clamp(min=1e-30)
        errors[target] -= 1  # the logits' gradient: the probabilities, less what they should have been
        context.save_for_backward(x, weight, errors)
        # -log p, where the target counts only once: an estimate of the loss on the whole vocabulary.
        return torch.log1p((1 - right) / (right * chances[targets]))

    @staticmethod
    def backward(context: Any, shares: Tensor) -> tuple[Tensor, Tensor, None, None]:
        x, weight, errors = context.saved_tensors
        shares = shares[:, None]
        return errors @ weight.to(errors) * shares, errors.T @ (x * shares).to(errors), None, None
