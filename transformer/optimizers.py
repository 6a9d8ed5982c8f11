"""Muon for the hidden matrices, AdamW for the rest, and the schedule that they share."""

from collections import defaultdict

import torch
from torch import Tensor, nn

from .config import TrainingConfig

WARM_UP_STEPS = 20
DECAY_SHARE = 0.7


def rate_factor(step: int, spent: float) -> float:
    """A short warm-up, a plateau, then a straight line to zero as the budget is `spent`."""
    warm = max((step + 1) / WARM_UP_STEPS, 10 * spent)
    return min(warm, 1.0, (1 - spent) / DECAY_SHARE)


def orthogonalize(matrices: Tensor, dtype: torch.dtype) -> Tensor:
    """Push every singular value of each stacked matrix towards 1, by Newton-Schulz iteration."""
    if matrices.size(1) > matrices.size(2):
        return orthogonalize(matrices.mT, dtype).mT
    x = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)).to(dtype)
    for _ in range(5):
        # x <- 3.4445 x - 4.775 (x xᵀ) x + 2.0315 (x xᵀ)² x
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Muon(torch.optim.Optimizer):
    """Momentum whose update is made orthogonal, so rare directions learn too (Jordan et al. 2024).

    torch's own works on one matrix at a time, in bfloat16, which is several times slower on many
    CPUs. This one stacks the matrices of each shape.
    """

    def __init__(self, matrices: list[nn.Parameter], lr: float, weight_decay: float, dtype: torch.dtype) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        groups = [{"params": stack} for stack in by_shape.values()]
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay, "momentum": 0.9})
        self.dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            matrices = group["params"]
            gradients = torch.stack([matrix.grad for matrix in matrices])
            state = self.state[matrices[0]]
            if not state:
                state["average"] = torch.zeros_like(gradients)
            state["average"].lerp_(gradients, 1 - group["momentum"])
            updates = orthogonalize(gradients.lerp_(state["average"], group["momentum"]), self.dtype)

            rows, columns = matrices[0].shape
            rate = group["lr"] * max(1, rows / columns) ** 0.5
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update * rate)


class Optimizers:
    """All the optimizers of one network, stepped as one."""

    def __init__(self, network: nn.Module, config: TrainingConfig) -> None:
        roles = defaultdict(list)
        for name, parameter in network.named_parameters():
            roles[name.partition(".")[0] if parameter.ndim == 2 else "vectors"].append(parameter)
        rate, decay = config.learning_rate, config.weight_decay or 0.0

        def group(role: str, times: float, decay: float) -> dict[str, object]:
            # AdamW multiplies the decay by the rate; dividing makes all weights shrink alike.
            return {"params": roles[role], "lr": rate * times, "weight_decay": decay / times}

        groups = [group("embedding", 5, decay), group("head", 0.6, decay), group("vectors", 1, 0.0)]
        self._all = [
            Muon(roles["blocks"], rate, decay, getattr(torch, config.precision)),
            torch.optim.AdamW(groups, betas=(0.8, 0.95), fused=True),
        ]
        self._peaks = [(group, group["lr"]) for each in self._all for group in each.param_groups]

    def step(self, factor: float) -> None:
        for group, peak in self._peaks:
            group["lr"] = peak * factor
        for optimizer in self._all:
            optimizer.step()
            optimizer.zero_grad()
