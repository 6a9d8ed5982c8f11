"""Several processes train one network: each takes a share of every batch. With one, all this does nothing."""

import torch
import torch.distributed as dist

from ...protocol import IGNORED, Batch


def is_distributed() -> bool:
    return dist.is_available() and dist.is_initialized()


def rank() -> int:
    return dist.get_rank() if is_distributed() else 0


def count() -> int:
    return dist.get_world_size() if is_distributed() else 1


def of_rank_zero(value: float) -> float:
    """Clocks differ, and all ranks must stop at the same step."""
    if not is_distributed():
        return value
    shared = torch.tensor(value, dtype=torch.float64)
    dist.broadcast(shared, 0)
    return shared.item()


def own_share(batch: Batch) -> Batch:
    inputs, more_inputs, targets = (tensor.tensor_split(count())[rank()] for tensor in batch)
    if len(targets):
        return inputs, more_inputs, targets
    # A rank with no example must still take part in the sum of gradients.
    return batch[0][:1], batch[1][:1], torch.full_like(batch[2][:1], IGNORED)
