"""What a network remembers of earlier tokens, so that decoding computes each token only once."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

KeysAndValues = tuple[Tensor, Tensor]


class KVCache:
    """Each attention layer's keys and values, for up to `capacity` tokens.

    It also keeps the last input of the layers that look one token back: token shift and the bigram table.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.length = 0
        self._keys_and_values: dict[nn.Module, Tensor] = {}
        self._last_inputs: dict[nn.Module, Tensor] = {}
        self._of_sources: dict[nn.Module, KeysAndValues] = {}

    def extend(self, layer: nn.Module, keys: Tensor, values: Tensor) -> KeysAndValues:
        """Add (batch, heads, new tokens, head width) to the layer's store, and return all so far."""
        batch, heads, new_tokens, head_width = keys.shape
        if layer not in self._keys_and_values:
            self._keys_and_values[layer] = keys.new_empty(self.capacity, batch, 2, heads, head_width)
        # The store has the tokens first, so that `reorder` copies only the part that is in use.
        stored_keys, stored_values = self._keys_and_values[layer].permute(2, 1, 3, 0, 4)
        end = self.length + new_tokens
        stored_keys[:, :, self.length : end] = keys
        stored_values[:, :, self.length : end] = values
        return stored_keys[:, :, :end], stored_values[:, :, :end]

    def swap(self, layer: nn.Module, last: Tensor) -> Tensor:
        """Store `last`, and return what the layer stored before: zeros, the first time."""
        before = self._last_inputs[layer] if self.length else torch.zeros_like(last)
        self._last_inputs[layer] = last
        return before

    def of_source(self, layer: nn.Module, compute: Callable[[], KeysAndValues]) -> KeysAndValues:
        """Cross-attention's keys and values. No new token changes them, so they are computed once."""
        if layer not in self._of_sources:
            self._of_sources[layer] = compute()
        return self._of_sources[layer]

    def reorder(self, rows: Tensor) -> None:
        """Go on with these rows of the batch, as beam search does with its best hypotheses. A row may come twice."""
        self._last_inputs = {layer: last[rows] for layer, last in self._last_inputs.items()}
        for layer, old in self._keys_and_values.items():
            self._keys_and_values[layer] = old.new_empty(self.capacity, len(rows), *old.shape[2:])
            torch.index_select(old[: self.length], 1, rows, out=self._keys_and_values[layer][: self.length])

    def keep_sources(self, kept: Tensor) -> None:
        """Drop the sources whose translation has ended."""
        self._of_sources = {layer: (keys[kept], values[kept]) for layer, (keys, values) in self._of_sources.items()}


def previous(x: Tensor, layer: nn.Module, cache: KVCache | None) -> Tensor:
    """(batch, tokens, ...) moved along by one, so that each position holds the one before it."""
    if cache and x.size(1) == 1:
        return cache.swap(layer, x)
    first = cache.swap(layer, x[:, -1:]) if cache else torch.zeros_like(x[:, :1])
    return torch.cat([first, x[:, :-1]], dim=1)
