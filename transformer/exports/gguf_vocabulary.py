"""A tokenizer as GGUF holds it. llama.cpp has its own code for each kind, so only kinds that it knows are written."""

import json
import re
from typing import Any

from ..errors import UserError, require
from ..language_model import LanguageModel
from ..pretrained.causal import CausalNetwork

NORMAL, CONTROL, USER_DEFINED, UNUSED, BYTE = 1, 3, 4, 5, 6  # GGUF's types of token
WORD_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|%s| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# llama.cpp's name for each way of cutting text into words.
PRE_TOKENIZERS = {
    ("words",): "gpt-2",
    ("digits", "words"): "smollm",
    (WORD_PATTERN % r"\p{N}{1,3}",): "llama-bpe",
    (WORD_PATTERN % r"\p{N}",): "qwen2",
}


def add_vocabulary(writer: Any, model: LanguageModel, rows: int) -> None:
    """A token for each of the embedding's `rows`."""
    network, stated = model.network, json.loads(model.tokenizer.as_json())
    files, start = (network.base.files, network.preamble.start) if isinstance(network, CausalNetwork) else ({}, ())
    if stated["model"]["type"] == "BPE" and stated["model"]["byte_fallback"]:
        has_prefix = model.tokenizer.encode(["a"])[0][0] != stated["model"]["vocab"].get("a")
        entries = _add_sentencepiece(writer, stated, rows, has_prefix)
    else:
        entries = _add_byte_pairs(writer, stated)
    for added in stated["added_tokens"]:
        entries[added["id"]] = added["content"], CONTROL if added["special"] else USER_DEFINED
    tokens, types = zip(*(entries.get(row, (f"[PAD{row}]", UNUSED)) for row in range(rows)), strict=True)
    writer.add_token_list(tokens)
    writer.add_token_types(types)

    writer.add_bos_token_id(start[0] if start else model.tokenizer.boundary)
    writer.add_eos_token_id(model.tokenizer.boundary)
    writer.add_add_bos_token(bool(start))
    template = files.get("chat_template.jinja", b"").decode()
    if template := template or json.loads(files.get("tokenizer_config.json", "{}")).get("chat_template"):
        writer.add_chat_template(template)


def _add_byte_pairs(writer: Any, stated: dict[str, Any]) -> dict[int, tuple[str, int]]:
    cutter = stated["pre_tokenizer"] or {"type": "none"}
    steps = cutter.get("pretokenizers", [cutter])
    kind = PRE_TOKENIZERS.get(tuple(filter(None, map(_described, steps))))
    is_plain = stated["model"]["type"] == "BPE" and (stated["normalizer"] or {}).get("type") in (None, "NFC")
    if not (kind and is_plain and steps[-1]["type"] == "ByteLevel"):
        raise UserError(
            "llama.cpp would cut text into other tokens than this model does. "
            "Train it with --set kind=bpe and no pretrained tokenizer, or use --format transformers."
        )
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(kind)
    require(stated["model"]["merges"], "llama.cpp needs a tokenizer with merges. Train with a larger vocabulary.")
    writer.add_token_merges([" ".join(pair) for pair in stated["model"]["merges"]])
    return {id: (token, NORMAL) for token, id in stated["model"]["vocab"].items()}


def _described(step: dict[str, Any]) -> str:
    match step:
        case {"type": "ByteLevel", "add_prefix_space": False}:
            return "words" if step["use_regex"] else ""
        case {"type": "Digits", "individual_digits": True}:
            return "digits"
        case {"type": "Split", "pattern": {"Regex": pattern}}:
            return str(pattern)
    return "unknown"


def _add_sentencepiece(writer: Any, stated: dict[str, Any], rows: int, has_prefix: bool) -> dict[int, tuple[str, int]]:
    """As Llama 2 and Mistral have. llama.cpp makes the piece with the highest score first, so early merges win."""
    ids, merges = stated["model"]["vocab"], stated["model"]["merges"]
    scores = {ids["".join(pair)]: -float(rank) for rank, pair in reversed(list(enumerate(merges)))}
    writer.add_tokenizer_model("llama")
    writer.add_token_scores([scores.get(row, -float(len(merges))) for row in range(rows)])
    writer.add_add_space_prefix(has_prefix)
    return {id: (token, BYTE if re.fullmatch("<0x[0-9A-F]{2}>", token) else NORMAL) for token, id in ids.items()}
