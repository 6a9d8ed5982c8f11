"""What a pretrained language model and a pretrained translator have in common."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor, nn

from ..hub import Origin
from ..protocol import Network, Role
from .head import OutputLayer

CONTEXT = 1024  # tokens; many models can read more, at a cost in time and memory that must be asked for
UNLIMITED = 2**20


@dataclass(frozen=True)
class Base:
    """The weights that any adapters are added to."""

    origin: Origin
    files: dict[str, bytes]
    """The repository's configuration, tokenizer and licence, by name."""
    is_published: bool
    """Whether the hub has these very weights, so that a saved model need not hold them."""
    is_tuned: bool = False
    """Whether training has changed the model at all."""


class PretrainedNetwork(Network):
    """`model` is transformers' own. Only its output layer is run apart from it."""

    def __init__(self, model: Any, base: Base) -> None:
        super().__init__()
        self.model, self.base, self.shape = model, base, Shape.of(model)
        self.head = OutputLayer(None)
        self.trained_context = 0

    @abstractmethod
    def probe(self) -> Tensor:
        """The vectors of a few arbitrary tokens. Running them shows how a model of any architecture is put together."""

    @property
    @abstractmethod
    def longest(self) -> int:
        """The most tokens that it has positions for, beside those that it adds itself."""

    @property
    def context(self) -> int:
        return min(self.longest, max(CONTEXT, self.trained_context))

    def head_targets(self, targets: Tensor) -> Tensor:
        """A batch's targets as the output layer numbers them."""
        return targets

    def target_losses(self, vectors: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
        return self.head(vectors, self.head_targets(targets), smoothing)

    def parameter_groups(self) -> dict[Role, list[nn.Parameter]]:
        tables = {each.weight for each in self.modules() if isinstance(each, nn.Embedding)}
        tables |= set(self.head.parameters())
        groups: dict[Role, list[nn.Parameter]] = {}
        for parameter in self.trainable().values():
            role: Role = "vectors" if parameter.ndim != 2 else "head" if parameter in tables else "blocks"
            groups.setdefault(role, []).append(parameter)
        return groups

    def train(self, mode: bool = True) -> Self:
        """In training mode transformers would add the noise of pretraining, so only dropout layers are switched."""
        self.training = mode
        for layer in self.modules():
            if isinstance(layer, nn.Dropout | OutputLayer):
                layer.training = mode
        return self

    @torch.no_grad()
    def _split_off_head(self) -> None:
        """Some models cap or scale their logits. They are left whole, which is slower and just as exact."""
        linear, config, expected = self.model.get_output_embeddings(), self.model.config, self.probe()
        if not isinstance(linear, nn.Linear):
            return
        scale = self.shape.width**-0.5 if getattr(config, "scale_decoder_outputs", False) else 1.0  # as T5 does
        bias = getattr(self.model, "final_logits_bias", None)  # as Marian has
        self.head = OutputLayer(linear, scale, None if bias is None else bias.flatten())
        try:
            rounding = 2e-6 * expected.abs().max().item()
            is_same = torch.allclose(self.head.logits(self.probe()), expected, rtol=0, atol=rounding)
        except (AttributeError, RuntimeError, TypeError):  # there are more layers between the two
            is_same = False
        if not is_same:
            self.head = OutputLayer(None)


@dataclass(frozen=True)
class Shape:
    """What sizing needs to know of a model. A model without its weights tells it too."""

    parameters: int
    width: int
    layers: int
    positions: int
    vocabulary: int
    table_parameters: int
    """Those in embeddings and the output layer."""

    @classmethod
    def of(cls, model: Any) -> Self:
        config = model.config if model.config.is_encoder_decoder else model.config.get_text_config()
        inputs, outputs = model.get_input_embeddings(), model.get_output_embeddings()
        tables = {each.weight for each in (inputs, outputs) if each is not None}
        return cls(
            parameters=sum(parameter.numel() for parameter in model.parameters()),
            width=getattr(config, "hidden_size", inputs.weight.size(1)),
            layers=getattr(config, "num_hidden_layers", 1),
            positions=max(0, getattr(config, "max_position_embeddings", None) or 0) or UNLIMITED,
            vocabulary=len((outputs or inputs).weight),
            table_parameters=sum(table.numel() for table in tables),
        )
