"""A GGUF file for llama.cpp, in float32. Its own llama-quantize makes smaller ones."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..errors import UserError, require
from ..language_model import LanguageModel
from ..models import AnyModel
from ..network.gpt import GPT
from .gguf_vocabulary import add_vocabulary
from .transformers_folder import transformers_model

FILE = "model.gguf"
ARCHITECTURES = {"llama": "LLAMA", "mistral": "LLAMA", "qwen2": "QWEN2", "qwen3": "QWEN3"}
FAMILY = "GGUF is for Llama, Mistral, Qwen2 and Qwen3 language models"


def write_gguf(model: AnyModel, folder: Path) -> None:
    import gguf

    if not isinstance(model, LanguageModel):
        raise UserError(f"{FAMILY}, and this is a translator. Use --format transformers or onnx.")
    is_other = isinstance(model.network, GPT) and model.network.config.blocks != "llama"
    require(not is_other, f"{FAMILY}. Train it with --set blocks=llama, or use --format onnx.")
    theirs = transformers_model(model)
    config = theirs.config
    _require_family(config)

    architecture = gguf.MODEL_ARCH[ARCHITECTURES[config.model_type]]
    writer = gguf.GGUFWriter(folder / FILE, gguf.MODEL_ARCH_NAMES[architecture])
    head_width = theirs.model.layers[0].self_attn.head_dim
    _add_shape(writer, config, head_width)
    add_vocabulary(writer, model, config.vocab_size)

    names = gguf.get_tensor_name_map(architecture, config.num_hidden_layers)
    for name, parameter in theirs.named_parameters():  # a tied output layer is not among them, nor in the file
        is_rotated = architecture == gguf.MODEL_ARCH.LLAMA and name.split(".")[-2] in ("q_proj", "k_proj")
        tensor = _interleaved(parameter, head_width) if is_rotated else parameter
        writer.add_tensor(names.get_name(name, (".weight", ".bias")) or name, tensor.detach().cpu().numpy())
    if config.rope_parameters["rope_type"] != "default":  # Llama 3 turns its slowest pairs more slowly still
        usual = config.rope_parameters["rope_theta"] ** -(torch.arange(0, head_width, 2) / head_width)
        writer.add_tensor("rope_freqs.weight", (usual / theirs.model.rotary_emb.inv_freq.cpu()).numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _require_family(config: Any) -> None:
    remedy = "Use --format transformers, or set start_from to one of those."
    require(config.model_type in ARCHITECTURES, f"{FAMILY}, and this is {config.model_type}. {remedy}")
    ropes = ("default", "llama3") if ARCHITECTURES[config.model_type] == "LLAMA" else ("default",)
    unusual = {
        "hidden_act": config.hidden_act != "silu",
        "sliding_window": getattr(config, "sliding_window", None),
        "rope_type": config.rope_parameters["rope_type"] not in ropes,
        "attention_bias": getattr(config, "attention_bias", False),
        "mlp_bias": getattr(config, "mlp_bias", False),
    }
    for setting, is_unusual in unusual.items():
        require(not is_unusual, f"llama.cpp would not follow this model's {setting}. Use --format transformers.")


def _add_shape(writer: Any, config: Any, head_width: int) -> None:
    writer.add_file_type(0)  # all float32
    writer.add_vocab_size(config.vocab_size)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_key_length(head_width)
    writer.add_value_length(head_width)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_dimension_count(head_width)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])


def _interleaved(weight: Tensor, head_width: int) -> Tensor:
    """Rotary positions pair a head's first half with its second. llama.cpp's Llama pairs neighbours instead."""
    return weight.unflatten(0, (-1, 2, head_width // 2)).transpose(1, 2).flatten(0, 2)
