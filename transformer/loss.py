"""Cross-entropy: how surprised a network is by each target."""

from typing import Any

import torch
from torch import Tensor

IGNORED = -100  # a target that costs nothing, such as padding


class CrossEntropy(torch.autograd.Function):
    """-log p(target), in nats, for each row of (positions, vocabulary).

    `smoothing` spreads that share of the target over all tokens, which curbs overconfidence.
    torch's own gives the same, but passes over the logits so often that it takes half of a small model's step.
    """

    @staticmethod
    def forward(context: Any, logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:
        counts, places = targets != IGNORED, targets.clamp(min=0)[:, None]
        log_probabilities = logits.log_softmax(dim=-1)
        losses = -log_probabilities.gather(1, places)[:, 0].float()
        if smoothing:
            losses = losses.lerp(-log_probabilities.mean(dim=-1).float(), smoothing)
        context.save_for_backward(logits, places, counts)
        context.smoothing = smoothing
        return losses * counts

    @staticmethod
    def backward(context: Any, weights: Tensor) -> tuple[Tensor, None, None]:
        """The gradient is the probabilities, less what they should have been."""
        (logits, places, counts), smoothing = context.saved_tensors, context.smoothing
        gradient = logits.softmax(dim=-1)
        if smoothing:
            gradient -= smoothing / logits.size(1)
        gradient.scatter_add_(1, places, torch.full_like(places, smoothing - 1, dtype=gradient.dtype))
        return gradient.mul_((weights * counts)[:, None].to(gradient.dtype)), None, None
