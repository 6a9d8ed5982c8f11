"""What the training loop, the scorer and the gate know of a model. Any model that provides this works with them."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, Protocol, Self

import torch
from torch import Tensor, nn

IGNORED = -100  # a target that costs nothing, such as padding

Batch = tuple[Tensor, Tensor, Tensor]
"""The network's two inputs, then the targets. Each has a row for every example."""

Role = Literal["blocks", "embedding", "labels", "head", "vectors"]
"""What a parameter is for, which decides its optimizer and its learning rate."""


class Network(nn.Module, ABC):
    """Calling a network on a batch's two inputs gives a vector for each position: (batch, tokens, width)."""

    @property
    @abstractmethod
    def context(self) -> int:
        """The most tokens that it reads at once."""

    @abstractmethod
    def target_losses(self, vectors: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
        """The loss of each target in nats, from its row of (targets, width).

        This is apart from the call so that a scorer can skip the output layer, which is costly, where it has no target.
        """

    @abstractmethod
    def parameter_groups(self) -> dict[Role, list[nn.Parameter]]:
        """The parameters to train."""

    def losses(self, inputs: Tensor, more_inputs: Tensor | None, targets: Tensor, smoothing: float = 0.0) -> Tensor:
        return self.target_losses(self(inputs, more_inputs).flatten(0, 1), targets.flatten(), smoothing)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def size(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    def trainable(self) -> dict[str, nn.Parameter]:
        return {name: parameter for name, parameter in self.named_parameters() if parameter.requires_grad}

    def copy(self) -> Self:
        """Frozen weights never change, so all copies share them."""
        return sharing_weights(self, (each for each in self.parameters() if not each.requires_grad))


def sharing_weights[Module: nn.Module](module: Module, shared: Iterable[nn.Parameter]) -> Module:
    """A copy in which these parameters are frozen, and take no more memory."""
    return copy.deepcopy(module, {id(each): nn.Parameter(each.data, requires_grad=False) for each in shared})


class Steps(Protocol):
    """A translator's network while it decodes a batch of sources, a token at a time."""

    def next_logits(self, tokens: Tensor) -> Tensor:
        """From each hypothesis's last token, as (hypotheses, 1), to the scores for its next."""

    def go_on_with(self, hypotheses: Tensor, sources: Tensor | None) -> None:
        """Keep these hypotheses, some perhaps twice. `sources` marks those that go on, if any has ended."""


class Model(Protocol):
    """A network with its tokenizer: text in, text out."""

    @property
    def network(self) -> Network: ...

    @property
    def pretraining(self) -> str:
        """The hub model that the weights descend from, if any."""

    def save(self, folder: Path | str) -> None:
        """As a folder that `transformer.load` opens."""

    def __call__(self, texts: Sequence[str], /) -> list[str]:
        """Each text's continuation or translation. A model may take options too."""
