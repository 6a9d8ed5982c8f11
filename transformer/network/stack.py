"""What both networks are made of: an embedding, a stack of blocks, and a head on top."""

from collections import defaultdict

import torch.nn.functional as F
from torch import Tensor, nn

from ..config import ModelConfig
from ..protocol import Network, Role
from .attention import EncoderOutput
from .block import Block
from .cache import KVCache
from .embedding import Embedding
from .norms import norm
from .positions import rotations


class Stack(nn.Module):
    """Turns tokens into vectors: the embedding, and then every block in turn."""

    rotations: Tensor

    def __init__(
        self, config: ModelConfig, vocabulary: int, layers: int, labels: int = 0, cross_attention: bool = False
    ) -> None:
        super().__init__()
        self.config, self.is_rotary = config, config.design.positions == "rotary"
        self.embedding = Embedding(config, vocabulary, labels)
        self.dropout = nn.Dropout(config.dropout or 0.0)
        self.blocks = nn.ModuleList(Block(config, cross_attention) for _ in range(layers))
        self.register_buffer("rotations", rotations(config.context, config.width // config.heads), persistent=False)

        # With its output projections at zero, each block starts by passing its input on. That trains faster.
        for name, parameter in self.named_parameters():
            if name.endswith(("output.weight", "bias")):
                nn.init.zeros_(parameter)

    def forward(
        self,
        tokens: Tensor,
        labels: Tensor | None = None,
        cache: KVCache | None = None,
        mask: Tensor | None = None,
        source: EncoderOutput | None = None,
    ) -> Tensor:
        """From (batch, tokens) to (batch, tokens, width). With a cache, `tokens` follow those that it holds.

        `labels` is (batch, tokens or 1, 2): the ids of a speaker and of a period of years.
        Each token sees those before it, unless `mask` says otherwise. Only a translator's decoder has a `source`.
        """
        start = cache.length if cache else 0
        positions = slice(start, start + tokens.size(1))
        rotation = self.rotations[:, positions] if self.is_rotary else None
        x = self.dropout(self.embedding(tokens, labels, positions, cache))
        for block in self.blocks:
            x = block(x, rotation, cache, mask, source)
        if cache:
            cache.length = positions.stop
        return x


class Head(nn.Module):
    """Turns a token's final vector into logits: a score for each token that could come next."""

    def __init__(self, config: ModelConfig, vocabulary: int) -> None:
        super().__init__()
        self.norm = norm(config)
        self.output = nn.Linear(config.width, vocabulary, bias=False)
        nn.init.zeros_(self.output.weight)  # every token starts as equally likely

    def logits(self, x: Tensor) -> Tensor:
        return self.output(self.norm(x)).float()

    def forward(self, x: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
        """The cross-entropy loss, -log softmax(logits)[target], for each row of `x`.

        Label `smoothing` spreads that share of each target over all tokens, which curbs overconfidence.
        """
        return F.cross_entropy(self.logits(x), targets, reduction="none", label_smoothing=smoothing)


class Transformer(Network):
    """What the training loop needs to know of a GPT, or of an encoder-decoder."""

    config: ModelConfig

    @property
    def context(self) -> int:
        return self.config.context

    def parameter_groups(self) -> dict[Role, list[nn.Parameter]]:
        groups = defaultdict(list)
        for name, parameter in self.named_parameters():
            groups[self._role(name, parameter)].append(parameter)
        return dict(groups)

    def _role(self, name: str, parameter: Tensor) -> Role:
        if parameter.ndim == 1:
            return "vectors"
        if "blocks." in name:
            return "blocks"
        if "labels." in name:
            return "labels"
        return "head" if "head." in name or self.config.design.tied else "embedding"
