"""What a network remembers of earlier tokens, so that decoding computes each token only once."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

KeysAndValues = tuple[Tensor, Tensor]


class KVCache:
    """Each attention layer's keys and values, and the last input of layers that look one token back."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.length = 0
        self._growing: dict[nn.Module, Tensor] = {}
        self._last: dict[nn.Module, Tensor] = {}
        self._of_sources: dict[nn.Module, KeysAndValues] = {}

    def extend(self, layer: nn.Module, keys: Tensor, values: Tensor) -> KeysAndValues:
        """Add (batch, heads, new tokens, head width) to the layer's store, and return all so far."""
        batch, heads, new_tokens, head_width = keys.shape
        if layer not in self._growing:
            self._growing[layer] = keys.new_empty(self.capacity, batch, 2, heads, head_width)
        stored_keys, stored_values = self._growing[layer].permute(2, 1, 3, 0, 4)
        end = self.length + new_tokens
        stored_keys[:, :, self.length : end] = keys
        stored_values[:, :, self.length : end] = values
        return stored_keys[:, :, :end], stored_values[:, :, :end]

    def swap(self, layer: nn.Module, last: Tensor) -> Tensor:
        """Store `last`, and return what the layer stored before: zeros, the first time."""
        before = self._last[layer] if self.length else torch.zeros_like(last)
        self._last[layer] = last
        return before

    def once(self, layer: nn.Module, compute: Callable[[], KeysAndValues]) -> KeysAndValues:
        """The keys and values of the sources, which no new token changes."""
        if layer not in self._of_sources:
            self._of_sources[layer] = compute()
        return self._of_sources[layer]

    def contents(self) -> tuple[list[Tensor], list[Tensor]]:
        """In the order of use: the last inputs; and the keys and values, as (batch, heads, capacity, width)."""
        stores = [each.contiguous() for both in self._growing.values() for each in both.permute(2, 1, 3, 0, 4)]
        return list(self._last.values()), stores

    def keep_rows(self, rows: Tensor) -> None:
        """Go on with these rows, in this order. A row may be named twice."""
        self._last = {layer: last[rows] for layer, last in self._last.items()}
        for layer, old in self._growing.items():
            self._growing[layer] = old.new_empty(self.capacity, len(rows), *old.shape[2:])
            torch.index_select(old[: self.length], 1, rows, out=self._growing[layer][: self.length])

    def keep_sources(self, kept: Tensor) -> None:
        self._of_sources = {layer: (keys[kept], values[kept]) for layer, (keys, values) in self._of_sources.items()}


def previous(x: Tensor, layer: nn.Module, cache: KVCache | None) -> Tensor:
    """(batch, tokens, ...) moved along by one, so that each position holds the one before it."""
    if cache and x.size(1) == 1:
        return cache.swap(layer, x)
    first = cache.swap(layer, x[:, -1:]) if cache else torch.zeros_like(x[:, :1])
    return torch.cat([first, x[:, :-1]], dim=1)
