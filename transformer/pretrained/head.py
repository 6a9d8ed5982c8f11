"""A pretrained model's output layer, apart from the rest, so that it runs only where there is a target."""

from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..protocol import IGNORED

ROWS_AT_ONCE = 256  # in scoring; the logits of a whole batch can take more memory than the model


class OutputLayer(nn.Module):
    """From a token's final vector to its logits. Without a `linear` layer, the vectors are the logits already."""

    own_bias: Tensor | None

    def __init__(self, linear: nn.Linear | None, scale: float = 1.0, bias: Tensor | None = None) -> None:
        super().__init__()
        self.linear, self.scale = linear, scale
        self.register_buffer("own_bias", bias, persistent=False)
        self.shortlist: tuple[Tensor, Tensor] | None = None
        """The tokens that a training step is scored against, and each one's probability of being listed."""

    def logits(self, x: Tensor) -> Tensor:
        return self._logits(x, slice(None)) if self.linear else x.float()

    def forward(self, x: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
        """The cross-entropy loss of each row of `x`."""
        if not (self.training and self.shortlist):
            at_once = len(x) if torch.is_grad_enabled() else ROWS_AT_ONCE
            loss = partial(F.cross_entropy, reduction="none", label_smoothing=smoothing)
            return torch.cat(list(map(loss, map(self.logits, x.split(at_once)), targets.split(at_once))))
        tokens, inclusion = self.shortlist
        places = torch.searchsorted(tokens, targets).masked_fill(targets == IGNORED, IGNORED)
        logits = self._logits(x, tokens) - inclusion.log()
        return F.cross_entropy(logits, places, reduction="none", label_smoothing=smoothing)

    def _logits(self, x: Tensor, tokens: Tensor | slice) -> Tensor:
        assert self.linear
        weight, bias = self.linear.weight[tokens], self.linear.bias if self.own_bias is None else self.own_bias
        if torch.is_autocast_enabled(x.device.type):
            # GPT-2's logits all lie near -100, where bfloat16 is too coarse. Centring them changes no probability.
            weight = weight - weight.mean(dim=0)
        logits = F.linear(x * self.scale, weight).float()
        return logits if bias is None else logits + bias[tokens]
