"""The optimizers, and the schedule that they share. Muon takes the hidden matrices and leaves the rest to AdamW."""

from collections import defaultdict

import torch
from torch import Tensor, nn

from ..config import TrainingConfig
from ..protocol import Network

WARM_UP_STEPS = 5
DECAY_SHARE = 0.7
BETAS = 0.6, 0.95  # AdamW's
TUNING_BETAS = 0.9, 0.99  # a pretrained model's small batches give noisier gradients
# Each round's polynomial is fitted to the singular values that the one before leaves (Amsel et al. 2025).
NEWTON_SCHULZ = [
    # a, b, c
    (8.017, -22.941, 16.611),
    (3.614, -2.655, 0.513),
    (2.666, -1.95, 0.437),
]
# Embeddings are larger than other weights, and each row is seldom touched, so they take larger steps.
RELATIVE_RATES: dict[str, dict[str, float]] = {
    "muon": {"embedding": 5, "labels": 1, "head": 0.6},
    "adamw": {"embedding": 10, "labels": 10},
    "sgd": {"embedding": 30, "labels": 10},
}


def rate_factor(step: int, spent: float) -> float:
    """A short warm-up, a plateau, then a straight line to zero as the budget is `spent`."""
    warm = max((step + 1) / WARM_UP_STEPS, 20 * spent)
    return min(warm, 1.0, (1 - spent) / DECAY_SHARE)


def orthogonalize(matrices: Tensor, dtype: torch.dtype) -> Tensor:
    """Push every singular value of each stacked matrix towards 1, by Newton-Schulz iteration."""
    if matrices.size(1) > matrices.size(2):
        return orthogonalize(matrices.mT, dtype).mT
    x = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)).to(dtype)
    for a, b, c in NEWTON_SCHULZ:
        # x <- a x + b (x xᵀ) x + c (x xᵀ)² x
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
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
            torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_sub_(matrices, (updates.float() * rate).contiguous().unbind())


class Optimizers:
    """All the optimizers of one network, stepped as one."""

    def __init__(self, network: Network, config: TrainingConfig) -> None:
        rate, decay = config.learning_rate or 0.0, config.weight_decay or 0.0
        relative_rates = {} if config.tuning else RELATIVE_RATES[config.optimizer or "muon"]
        roles = network.parameter_groups()

        self._all: list[torch.optim.Optimizer] = []
        if config.optimizer == "muon":
            self._all.append(Muon(roles.pop("blocks"), rate, decay, getattr(torch, config.precision)))
        groups = []
        for role, parameters in roles.items():
            times = relative_rates.get(role, 1.0)
            # The decay is multiplied by the rate; dividing makes all weights shrink alike.
            groups.append(
                {"params": parameters, "lr": rate * times, "weight_decay": 0 if role == "vectors" else decay / times}
            )
        if config.optimizer == "sgd":
            self._all.append(torch.optim.SGD(groups, momentum=0.9))
        elif groups:  # adapters are all matrices, so Muon may leave nothing
            self._all.append(torch.optim.AdamW(groups, betas=TUNING_BETAS if config.tuning else BETAS, fused=True))
        # Muon's and AdamW's steps are bounded whatever the gradient's size. SGD's are not.
        self._clipped = list(network.parameters()) if config.optimizer == "sgd" else []
        self._peaks = [group["lr"] for group in self._groups()]

    def _groups(self) -> list[dict]:
        return [group for optimizer in self._all for group in optimizer.param_groups]

    def state(self) -> dict[str, Tensor]:
        return {
            f"optimizer.{number}.{parameter}.{name}": tensor
            for number, optimizer in enumerate(self._all)
            for parameter, tensors in optimizer.state_dict()["state"].items()
            for name, tensor in tensors.items()
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        saved = [optimizer.state_dict() for optimizer in self._all]
        for key, tensor in state.items():
            _, number, parameter, name = key.split(".")
            saved[int(number)]["state"].setdefault(int(parameter), {})[name] = tensor
        for optimizer, own in zip(self._all, saved, strict=True):
            optimizer.load_state_dict(own)

    def step(self, factor: float) -> None:
        for group, peak in zip(self._groups(), self._peaks, strict=True):
            group["lr"] = peak * factor
        if self._clipped:
            nn.utils.clip_grad_norm_(self._clipped, 1.0)
        for optimizer in self._all:
            optimizer.step()
            optimizer.zero_grad()
