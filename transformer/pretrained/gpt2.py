"""OpenAI's GPT-2 is our network with classic blocks. Loading it is a matter of renaming."""

import json

from safetensors.torch import load_file

from ..config import ModelConfig
from ..errors import require
from ..network.gpt import GPT
from .hub import hub_file

OUR_NAMES = {
    "wte": "embedding.tokens",
    "wpe.weight": "embedding.positions",
    "h.": "blocks.",
    "ln_1": "attention_norm",
    "attn.c_attn": "attention.query_key_value",
    "attn.c_proj": "attention.output",
    "ln_2": "feed_forward_norm",
    "mlp.c_fc": "feed_forward.up",
    "mlp.c_proj": "feed_forward.output",
    "ln_f": "head.norm",
}
# What a repository's config.json may not change, because our network has no such choice.
ASSUMED = {
    "model_type": "gpt2",
    "activation_function": "gelu_new",
    "layer_norm_epsilon": 1e-5,
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "tie_word_embeddings": True,
}


def load_gpt2(name: str) -> GPT:
    theirs = json.loads(hub_file(name, "config.json").read_text(encoding="utf-8"))
    for key, value in ASSUMED.items():
        require(theirs.get(key, value) == value, f"{name} is not a plain GPT-2: see its {key}. Try hf:distilgpt2.")
    config = ModelConfig(
        blocks="classic",
        positions="learned",
        activation="gelu",
        tied=True,
        bigrams=0,
        width=theirs["n_embd"],
        layers=theirs["n_layer"],
        heads=theirs["n_head"],
        feed_forward=theirs.get("n_inner") or 4 * theirs["n_embd"],
        context=theirs["n_positions"],
    )

    weights = {}
    for key, tensor in load_file(hub_file(name, "model.safetensors")).items():
        if key.endswith((".attn.bias", ".masked_bias", "lm_head.weight")):
            continue  # stored masks, and a copy of the embedding
        ours = key.removeprefix("transformer.")
        for old, new in OUR_NAMES.items():
            ours = ours.replace(old, new)
        # GPT-2 stores a layer's matrix as (inputs, outputs), and torch as (outputs, inputs).
        weights[ours] = tensor.T if ours.startswith("blocks") and tensor.ndim == 2 else tensor

    network = GPT(config, theirs["vocab_size"])
    network.load_state_dict(weights | {"head.output.weight": weights["embedding.tokens.weight"]})
    return network.eval()
