"""One step of decoding, run by ONNX Runtime. A small network's step is mostly Python's overhead, and this has none.

The graph is traced from the network's own code, in memory. Nothing else depends on this file.
"""

import io
import os
import threading
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from ..network.cache import KeysAndValues, KVCache
from ..network.gpt import GPT
from ..network.positions import cos_and_sin

# ONNX Runtime reads this as it is imported, and otherwise starts its telemetry.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

STEPS_TO_REPAY = 200  # a network that is asked for no more than this is not exported
WIDEST = 512  # in a wider network, the arithmetic is all that counts

Step = Callable[[np.ndarray], np.ndarray]
"""From (batch, 1) tokens to the logits of the next."""


class OnnxStep:
    """A network's graph, made once it has been asked for enough steps, and again if its weights change."""

    _all: ClassVar[WeakKeyDictionary[GPT, "OnnxStep"]] = WeakKeyDictionary()
    _lock = threading.Lock()  # torch can trace only one thing at a time

    def __init__(self, weights: list[tuple[int, int]]) -> None:
        self.weights, self.steps = weights, 0
        self.session: Any = None

    @classmethod
    def if_worthwhile(cls, network: GPT, steps: int) -> "OnnxStep | None":
        width, heads = network.config.width, network.config.heads
        if network.device.type != "cpu" or width > WIDEST or width // heads % 16 or not _is_installed():
            return None
        weights = [(each.data_ptr(), 0 if each.is_inference() else each._version) for each in network.parameters()]
        with cls._lock:
            if network not in cls._all or cls._all[network].weights != weights:
                cls._all[network] = cls(weights)
            own = cls._all[network]
            own.steps += steps
            if own.steps > STEPS_TO_REPAY and not own.session:
                own.session = _session(network)
        return own if own.session else None

    def continuing(self, cache: KVCache, labels: Tensor) -> Step:
        """The graph reads and writes these arrays in place, so a step copies next to nothing."""
        from onnxruntime import OrtValue

        lasts, stores = _contents(cache)
        inputs = {name: tensor.numpy() for name, tensor in _inputs(lasts, stores, labels, cache.length).items()}
        outputs = {f"new_{name}": array for name, array in inputs.items() if name.startswith("store")}
        outputs["new_lasts"] = inputs["lasts"].copy()
        outputs["logits"] = np.empty((len(inputs["tokens"]), self.session.get_outputs()[0].shape[1]), np.float32)
        binding = self.session.io_binding()
        for each in self.session.get_inputs():
            binding.bind_ortvalue_input(each.name, OrtValue.ortvalue_from_numpy(inputs[each.name]))
        for name, array in outputs.items():
            binding.bind_ortvalue_output(name, OrtValue.ortvalue_from_numpy(array))

        def step(tokens: np.ndarray) -> np.ndarray:
            inputs["tokens"][:], inputs["lengths"][:] = tokens, cache.length
            self.session.run_with_iobinding(binding)
            inputs["tokens_before"][:], inputs["lasts"][:] = tokens, outputs["new_lasts"]
            cache.length += 1
            return outputs["logits"]

        return step


@cache
def _is_installed() -> bool:
    return bool(find_spec("onnx") and find_spec("onnxruntime"))


def _contents(cache: KVCache) -> tuple[list[Tensor], list[Tensor]]:
    """In the order of use: the last inputs; and the keys and values, as (batch, heads, capacity, width)."""
    stores = [each.contiguous() for both in cache._keys_and_values.values() for each in both.permute(2, 1, 3, 0, 4)]
    return list(cache._last_inputs.values()), stores


def _inputs(lasts: list[Tensor], stores: list[Tensor], labels: Tensor, length: int) -> dict[str, Tensor]:
    tokens = torch.zeros(len(stores[0]), 1, dtype=torch.int64)
    vectors = [last for last in lasts if last.is_floating_point()]
    return {
        "tokens": tokens,
        "tokens_before": next((last for last in lasts if not last.is_floating_point()), tokens).clone(),
        "labels": labels,
        "lengths": torch.full((len(tokens),), length, dtype=torch.int32),
        "lasts": torch.cat(vectors or [tokens[..., None].float()], dim=1),
        **{f"store_{number}": store for number, store in enumerate(stores)},
    }


@torch.no_grad()
def _session(network: GPT) -> Any:
    import onnxruntime

    cache, labels, graph = KVCache(2), torch.zeros(1, 1, 2, dtype=torch.int64), io.BytesIO()
    network(torch.zeros(2, 1, dtype=torch.int64), labels, cache)
    inputs = _inputs(*_contents(cache), labels, 1)
    outputs = ["logits", "new_lasts", *(f"new_{name}" for name in inputs if name.startswith("store"))]
    axes = {name: {0: "batch"} | ({2: "capacity"} if "store" in name else {}) for name in [*inputs, *outputs]}
    with warnings.catch_warnings(action="ignore"):
        # The older exporter takes a thirtieth of the time of the newer.
        torch.onnx.export(
            _Traced(network).eval(),
            tuple(inputs.values()),
            graph,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=axes | {"labels": {}},
            dynamo=False,
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 3
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(graph.getvalue(), options, ["CPUExecutionProvider"])


class _Traced(nn.Module):
    def __init__(self, network: GPT) -> None:
        super().__init__()
        self.network, config = network, network.config
        self.rotary_tables = (
            tuple(cos_and_sin(config.context, config.width // config.heads)) if network.is_rotary else ()
        )

    def forward(
        self, tokens: Tensor, tokens_before: Tensor, labels: Tensor, lengths: Tensor, lasts: Tensor, *stores: Tensor
    ) -> tuple[Tensor, ...]:
        with _GraphCache(tokens_before, lengths, lasts, stores, self.rotary_tables) as cache:
            logits = self.network.next_logits(tokens, labels, cache)
        return logits, torch.cat(cache.new_lasts or [lasts], dim=1), *cache.new_stores


class _GraphCache(KVCache, TorchFunctionMode):
    """While tracing: what a cache holds becomes inputs and outputs, and some functions become the runtime's own."""

    def __init__(
        self,
        tokens_before: Tensor,
        lengths: Tensor,
        lasts: Tensor,
        stores: Sequence[Tensor],
        rotary_tables: Sequence[Tensor],
    ) -> None:
        self.length: Any = lengths[0].long()
        self.tokens_before, self.counts, self.rotary_tables = tokens_before, (lengths, lengths[0] + 1), rotary_tables
        self.lasts, self.stores = iter(lasts.split([1] * int(lasts.size(1)), dim=1)), iter(stores)
        self.new_lasts: list[Tensor] = []
        self.new_stores: list[Tensor] = []

    def extend(self, layer: nn.Module, keys: Tensor, values: Tensor) -> KeysAndValues:
        return keys, values

    def swap(self, layer: nn.Module, last: Tensor) -> Tensor:
        if not last.is_floating_point():
            return self.tokens_before
        self.new_lasts.append(last)
        return next(self.lasts)

    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        if function is F.scaled_dot_product_attention:
            heads, width = int(arguments[0].size(1)), int(arguments[0].size(3))
            rows = (each.reshape(-1, 1, heads * width) for each in arguments[:3])
            inputs = *rows, next(self.stores), next(self.stores), *self.counts, *self.rotary_tables
            sizes = {"num_heads_i": heads, "kv_num_heads_i": heads, "do_rotary_i": int(bool(self.rotary_tables))}
            gathered, *stores = _Operator.apply("com.microsoft::GroupQueryAttention", sizes, (0, 3, 4), *inputs)
            self.new_stores += stores
            return gathered.reshape(-1, heads, 1, width)
        # That operator turns queries and keys itself, so these two steps of `rotate` hand back its input.
        if function is Tensor.roll:
            return arguments[0]
        if function is torch.addcmul:
            return arguments[1]
        if function is F.rms_norm:
            name, sizes = "SimplifiedLayerNormalization", {"epsilon_f": options["eps"]}
            return _Operator.apply(name, sizes, (0,), arguments[0], torch.ones(arguments[1]))[0]
        if function in (Tensor.flatten, Tensor.unflatten, Tensor.transpose):  # of one token, these move nothing
            return arguments[0].reshape(-1, *map(int, function(*arguments).shape[1:]))
        if function is Tensor.lerp:
            start, end, share = arguments
            return start + share * (end - start)
        return function(*arguments, **(options or {}))


class _Operator(torch.autograd.Function):
    """An operator of the runtime, whose outputs are shaped like the inputs at `like`."""

    @staticmethod
    def forward(context: Any, name: str, attributes: dict, like: tuple[int, ...], *inputs: Tensor) -> Any:
        return tuple(inputs[place].clone() for place in like)

    @staticmethod
    def symbolic(graph: Any, name: str, attributes: dict, like: tuple[int, ...], *inputs: Any) -> Any:
        outputs = graph.op(name, *inputs, outputs=len(like), **attributes)
        outputs = outputs if len(like) > 1 else [outputs]
        return tuple(output.setType(inputs[place].type()) for output, place in zip(outputs, like, strict=True))
