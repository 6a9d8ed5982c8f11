"""What a network remembers of earlier tokens, so that generation computes each token only once."""

import torch
from torch import Tensor, nn


class KVCache:
    """Each attention layer's keys and values, and the last input of layers that look one token back."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.length = 0
        self._memory: dict[nn.Module, Tensor] = {}

    def extend(self, layer: nn.Module, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        """Add (batch, heads, new tokens, head width) to the layer's store, and return all so far."""
        batch, heads, new_tokens, head_width = keys.shape
        if layer not in self._memory:
            self._memory[layer] = keys.new_empty(2, batch, heads, self.capacity, head_width)
        stored_keys, stored_values = self._memory[layer]
        end = self.length + new_tokens
        stored_keys[:, :, self.length : end] = keys
        stored_values[:, :, self.length : end] = values
        return stored_keys[:, :, :end], stored_values[:, :, :end]

    def swap(self, layer: nn.Module, last: Tensor) -> Tensor:
        """Store `last`, and return what the layer stored before: zeros, the first time."""
        before = self._memory[layer] if self.length else torch.zeros_like(last)
        self._memory[layer] = last
        return before


def previous(x: Tensor, layer: nn.Module, cache: KVCache | None) -> Tensor:
    """(batch, tokens, ...) moved along by one, so that each position holds the one before it."""
    first = cache.swap(layer, x[:, -1:]) if cache else torch.zeros_like(x[:, :1])
    return torch.cat([first, x[:, :-1]], dim=1)
