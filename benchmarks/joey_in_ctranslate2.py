"""JoeyNMT's weights, as a model of CTranslate2."""

import numpy as np
from ctranslate2.specs import TransformerSpec

JOEYS_SHAPE = {"width": 128, "layers": 2, "encoder_layers": 2, "heads": 4, "feed_forward": 512}


def joeys_spec(weights: dict[str, np.ndarray], vocabulary: list[str]) -> TransformerSpec:
    def linear(spec: object, *names: str) -> None:
        for part in ("weight", "bias"):
            setattr(spec, part, np.concatenate([weights[f"{name}.{part}"] for name in names]))

    def norm(spec: object, name: str) -> None:
        spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def attention(spec: object, name: str, norm_name: str, *groups: str) -> None:
        norm(spec.layer_norm, norm_name)
        for each, parts in zip(spec.linear, [*groups, ["output"]], strict=True):
            linear(each, *(f"{name}.{part}_layer" for part in parts))

    spec = TransformerSpec.from_config((JOEYS_SHAPE["encoder_layers"], JOEYS_SHAPE["layers"]), JOEYS_SHAPE["heads"])
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = weights["trg_embed.lut.weight"]
    spec.decoder.projection.weight = weights["decoder.output_layer.weight"]
    for side, stack in {"encoder": spec.encoder, "decoder": spec.decoder}.items():
        stack.position_encodings.encodings = weights[f"{side}.pe.pe"][0]
        norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{side}.layers.{number}"
            if side == "encoder":
                attention(layer.self_attention, f"{name}.src_src_att", f"{name}.layer_norm", "qkv")
            else:
                attention(layer.self_attention, f"{name}.trg_trg_att", f"{name}.x_layer_norm", "qkv")
                attention(layer.attention, f"{name}.src_trg_att", f"{name}.dec_layer_norm", "q", "kv")
            norm(layer.ffn.layer_norm, f"{name}.feed_forward.layer_norm")
            linear(layer.ffn.linear_0, f"{name}.feed_forward.pwff_layer.0")
            linear(layer.ffn.linear_1, f"{name}.feed_forward.pwff_layer.3")
    spec.register_source_vocabulary(vocabulary)
    spec.register_target_vocabulary(vocabulary)
    return spec
