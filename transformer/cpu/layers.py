"""Stand-ins for some of the network's layers, which compute the same and train faster on a CPU."""

import math

import torch
from torch import Tensor, nn

from ..network.attention import MultiHeadAttention, attention, fused_attention
from ..network.norms import RMSNorm
from ..network.stack import Head, Transformer
from .loss import FusedHead


def use_fast_layers(network: nn.Module) -> None:
    """Change a network in place. Its parameters, and their names, stay the same."""
    if not isinstance(network, Transformer):
        return
    # Weight normalization has no epsilon, so it would divide by zero if dropout zeroed a whole vector.
    is_never_zero = (network.config.dropout or 0) ** network.config.width < 1e-15
    # Children come before their parents, so that a new head gets the new norm.
    for name, module in reversed(list(network.named_modules())):
        if isinstance(module, nn.Dropout):
            network.set_submodule(name, FastDropout(module.p))
        elif isinstance(module, RMSNorm) and is_never_zero:
            network.set_submodule(name, FastRMSNorm(module))
        elif isinstance(module, Head):
            network.set_submodule(name, FusedHead(module))
        elif isinstance(module, MultiHeadAttention):
            module.attend = fast_attention


class FastDropout(nn.Dropout):
    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.p):
            return x
        # A CPU draws random numbers one by one, and slowly. So each serves four activations.
        draws = torch.randint(-(2**63), 2**63 - 1, (x.numel() // 4 + 1,)).view(torch.int16)
        return x * (draws[: x.numel()].view(x.shape) >= int((self.p - 0.5) * 2**16)).to(x.dtype).div_(1 - self.p)


class FastRMSNorm(RMSNorm):
    def __init__(self, plain: RMSNorm) -> None:
        super().__init__(plain.width)
        self.weight = plain.weight

    def normalize(self, x: Tensor) -> Tensor:
        if not self.training or torch.compiler.is_compiling():
            return super().normalize(x)
        # Weight normalization is the same formula, and its gradient takes one pass on a CPU, not ten.
        rows = x.reshape(-1, self.width)
        return torch._weight_norm(rows, rows.new_full((len(rows), 1), math.sqrt(self.width))).view(x.shape)


def fast_attention(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None) -> Tensor:
    """For short rows in bfloat16, the plain formula beats torch's kernel."""
    is_short = values.dtype == torch.bfloat16 and keys.size(-2) <= 256
    return (attention if is_short else fused_attention)(queries, keys, values, mask)
