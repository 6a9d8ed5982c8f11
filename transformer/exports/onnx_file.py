"""One of our own networks as an ONNX graph, from whole rows of tokens to the logits at each position."""

import json
import logging
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from ..errors import UserError
from ..language_model import LanguageModel
from ..models import AnyModel
from ..network.encoder_decoder import EncoderDecoder
from ..network.gpt import GPT

FILE, SETTINGS_FILE = "model.onnx", "settings.json"


class Logits(nn.Module):
    def __init__(self, network: GPT | EncoderDecoder) -> None:
        super().__init__()
        self.network = network

    def forward(self, first: Tensor, second: Tensor | None = None) -> Tensor:
        if isinstance(self.network, EncoderDecoder):
            return self.network.logits(self.network(first, second))
        return self.network.head.logits(self.network(first, None if second is None else second[:, None]))


def write_onnx(model: AnyModel, folder: Path) -> None:
    network = model.network
    if not isinstance(network, GPT | EncoderDecoder):
        raise UserError("ONNX is for networks from scratch, and this one is pretrained. Use --format transformers.")
    settings: dict[str, object] = {"context": network.context}
    inputs = {"tokens": _rows(network, 3)}
    if isinstance(model, LanguageModel):
        settings |= {"end": model.tokenizer.boundary, "labels": [None, *model.labels.known]}
        inputs |= {"labels": torch.zeros(2, 2, dtype=torch.int64)} if model.labels.known else {}
    else:
        inputs = {"source": inputs["tokens"], "target": _rows(network, 4)}
    axes = [{0: "batch"} | ({} if name == "labels" else {1: f"{name}_length"}) for name in inputs]

    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            Logits(network.copy().cpu()).eval(),
            tuple(inputs.values()),
            folder / FILE,
            input_names=list(inputs),
            output_names=["logits"],
            dynamic_shapes=axes,
            external_data=False,
            verbose=False,
        )
    model.tokenizer.save(folder)
    (folder / SETTINGS_FILE).write_text(json.dumps(settings, indent=2), encoding="utf-8")


def _rows(network: GPT | EncoderDecoder, length: int) -> Tensor:
    """To trace with. A size of 1 would be taken for fixed."""
    return torch.ones(2, min(length, network.context), dtype=torch.int64)
