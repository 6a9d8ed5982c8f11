"""From a batch to the gradient of its mean loss."""

from collections.abc import Iterator
from contextlib import nullcontext

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from ..protocol import IGNORED, Batch, Network
from .distributed import ranks
from .plan import Plan


class TotalLoss(nn.Module):
    """A module, because DistributedDataParallel watches only a module's forward."""

    def __init__(self, network: Network, plan: Plan) -> None:
        super().__init__()
        self.network, self.plan = network, plan

    def forward(self, batch: Batch) -> Tensor:
        # Weights stay in float32. bfloat16 has the same range, so the loss needs no scaling.
        in_bfloat16 = self.plan.training.precision == "bfloat16"
        smoothing = self.plan.training.label_smoothing if self.training else 0.0
        with torch.autocast(torch.device(self.plan.device).type, torch.bfloat16, enabled=in_bfloat16):
            return self.network.losses(*batch, smoothing=smoothing or 0.0).sum()


def for_all_ranks(network: Network, plan: Plan) -> nn.Module:
    """The total loss, wrapped so that its backward pass averages the gradients of all ranks, if there are several."""
    total_loss = TotalLoss(network, plan)
    return DistributedDataParallel(total_loss, broadcast_buffers=False) if ranks.is_distributed() else total_loss


def accumulate_gradients(total_loss: nn.Module, batch: Batch, plan: Plan) -> Tensor:
    """Backpropagate the batch's mean loss, a piece at a time, and return it."""
    # One divisor for all pieces: a mean of their means would overweight the short ones. Ranks are averaged.
    targets = (batch[-1] != IGNORED).sum() / ranks.count()
    pieces, shares = list(_pieces(ranks.own_share(batch), plan)), []
    for piece in pieces:
        waits = isinstance(total_loss, DistributedDataParallel) and piece is not pieces[-1]
        with total_loss.no_sync() if waits else nullcontext():  # type: ignore[operator]
            share = total_loss(piece) / targets
            share.backward()
        shares.append(share.detach())
    return torch.stack(shares).sum()


@torch.no_grad()
def mean_loss(network: Network, batches: list[Batch], plan: Plan) -> Tensor:
    total_loss = TotalLoss(network, plan).eval()
    with torch.compiler.set_stance("force_eager"):  # too brief to repay compiling
        totals = [total_loss(piece) for batch in batches for piece in _pieces(batch, plan)]
    network.train()
    return torch.stack(totals).sum() / sum((batch[-1] != IGNORED).sum() for batch in batches)


def _pieces(batch: Batch, plan: Plan) -> Iterator[Batch]:
    inputs, more_inputs, targets = (tensor.chunk(plan.training.accumulation) for tensor in batch)
    return zip(inputs, more_inputs, targets, strict=True)
