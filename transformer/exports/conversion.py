"""Our GPT as a Llama or a GPT-2 of transformers. The arithmetic is the same, so it is a matter of renaming."""

from typing import Any

import torch
from torch import Tensor

from ..errors import require
from ..network.gpt import GPT

GPT2_ACTIVATIONS = {"gelu": "gelu_new", "relu": "relu", "squared_relu": "relu2"}
GPT2_NAMES = {
    "attention_norm": "ln_1",
    "attention.query_key_value": "attn.c_attn",
    "attention.output": "attn.c_proj",
    "feed_forward_norm": "ln_2",
    "feed_forward.up": "mlp.c_fc",
    "feed_forward.output": "mlp.c_proj",
}
LLAMA_NAMES = {  # a matrix of ours may hold several of theirs, one below the other
    "attention.query_key_value": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "attention.output": ("self_attn.o_proj",),
    "feed_forward.up": ("mlp.gate_proj", "mlp.up_proj"),
    "feed_forward.output": ("mlp.down_proj",),
}


def converted(network: GPT, boundary: int) -> Any:
    """It gives the logits that `network` gives for no speaker and no year."""
    from transformers import AutoModelForCausalLM

    _require_known_architecture(network)
    shared = {
        "vocab_size": network.head.output.out_features,
        "tie_word_embeddings": network.config.design.tied,
        "bos_token_id": boundary,
        "eos_token_id": boundary,
    }
    config, weights = (_llama if network.config.blocks == "llama" else _gpt2)(network, shared)
    model = AutoModelForCausalLM.from_config(config)
    model.load_state_dict(weights | {"lm_head.weight": network.head.output.weight})
    return model.eval()


def _require_known_architecture(network: GPT) -> None:
    config, design = network.config, network.config.design
    if config.blocks == "fast":
        changes = ["blocks=llama"]
    elif config.blocks == "llama":
        changes = ["positions=rotary"] if design.positions != "rotary" else []
        changes += [] if design.is_gated else ["activation=swiglu"]
    else:
        changes = ["positions=learned"] if design.positions == "rotary" else []
        changes += ["activation=gelu"] if design.is_gated else []
    changes += ["bigrams=0"] if config.bigrams and config.blocks != "fast" else []
    require(
        not changes,
        "This network is neither a Llama nor a GPT-2, so transformers and llama.cpp cannot run it. "
        f"Train it with --set {' --set '.join(changes)}, or use --format onnx.",
    )


def _llama(network: GPT, shared: dict[str, Any]) -> tuple[Any, dict[str, Tensor]]:
    from transformers import LlamaConfig

    ours, ones = network.config, torch.ones(network.config.width)  # our norms learn no scale
    weights = {"model.embed_tokens.weight": network.embedding.tokens.weight, "model.norm.weight": ones}
    for number, block in enumerate(network.blocks):
        own = {"input_layernorm": ones, "post_attention_layernorm": ones}
        for name, theirs in LLAMA_NAMES.items():
            own |= zip(theirs, block.get_parameter(f"{name}.weight").chunk(len(theirs)), strict=True)
        weights |= {f"model.layers.{number}.{name}.weight": tensor for name, tensor in own.items()}
    config = {
        "hidden_size": ours.width,
        "intermediate_size": ours.feed_forward,
        "num_hidden_layers": ours.layers,
        "num_attention_heads": ours.heads,
        "max_position_embeddings": ours.context,
        "rms_norm_eps": 1e-6,
    }
    return LlamaConfig.from_dict(config | shared), weights


def _gpt2(network: GPT, shared: dict[str, Any]) -> tuple[Any, dict[str, Tensor]]:
    from transformers import GPT2Config

    ours, positions = network.config, network.embedding.positions
    weights = {
        "wte.weight": network.embedding.tokens.weight,
        "wpe.weight": torch.zeros(ours.context, ours.width) if positions is None else positions,
        **{f"ln_f.{name}": tensor for name, tensor in network.head.norm.state_dict().items()},
    }
    for name, tensor in network.blocks.state_dict().items():
        number, _, rest = name.partition(".")
        layer, _, kind = rest.rpartition(".")
        # GPT-2 stores a matrix as (inputs, outputs), and torch as (outputs, inputs).
        weights[f"h.{number}.{GPT2_NAMES[layer]}.{kind}"] = tensor.t()
    config = {
        "n_embd": ours.width,
        "n_inner": ours.feed_forward,
        "n_layer": ours.layers,
        "n_head": ours.heads,
        "n_positions": ours.context,
        "activation_function": GPT2_ACTIVATIONS[ours.design.activation],
    }
    return GPT2Config.from_dict(config | shared), {f"transformer.{name}": each for name, each in weights.items()}
