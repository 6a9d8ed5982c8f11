"""A folder that transformers opens, as do vLLM and CTranslate2's converter."""

import json
from pathlib import Path
from typing import Any

from ..errors import UserError, require
from ..hub import CARD_FILE, CONFIG_FILE, quietly, write_files
from ..language_model import LanguageModel
from ..models import AnyModel
from ..pretrained.adapters import without_adapters
from ..pretrained.network import PretrainedNetwork
from ..pretrained.seq2seq import Seq2SeqNetwork
from ..tokens.pretrained.pairs import PretrainedPairTokenizer
from ..tokens.tokenizer import UNKNOWN, Tokenizer
from .conversion import converted

WRITTEN_ANEW = (CONFIG_FILE, "generation_config.json", CARD_FILE)
TOKENIZER_SETTINGS = "tokenizer_config.json"


def write_transformers(model: AnyModel, folder: Path) -> None:
    theirs = transformers_model(model)
    write_tokenizer(model, folder)
    if isinstance(model.network, Seq2SeqNetwork):
        _set_direction(model, theirs.generation_config, folder)
    with quietly(str(folder)):
        theirs.save_pretrained(folder)


def transformers_model(model: AnyModel) -> Any:
    """With any adapters merged into the weights."""
    if isinstance(model.network, PretrainedNetwork):
        return without_adapters(model.network.model, merge=True)
    if not isinstance(model, LanguageModel):
        raise UserError(
            "A translator that was trained from scratch exports only as onnx or mlflow. "
            "For this format, set start_from to a pretrained one, such as hf:google-t5/t5-small."
        )
    require(
        not model.tokenizer.is_by_word,
        "Only Hustings can put the spaces back between this model's words. Train it with --set kind=bpe.",
    )
    with quietly("the export"):
        return converted(model.network, model.tokenizer.boundary)


def write_tokenizer(model: AnyModel, folder: Path) -> None:
    """A pretrained model's files go with it as they came, its licence among them."""
    if isinstance(model.network, PretrainedNetwork):
        files = model.network.base.files
        write_files(folder, {name: content for name, content in files.items() if name not in WRITTEN_ANEW})
    elif isinstance(tokenizer := model.tokenizer, Tokenizer):
        tokenizer.save(folder)
        settings = {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "model_max_length": model.network.context,
            "model_input_names": ["input_ids", "attention_mask"],
            "clean_up_tokenization_spaces": False,
            "unk_token": UNKNOWN if tokenizer.is_by_character else tokenizer.boundary_name,
            **dict.fromkeys(["bos_token", "eos_token", "pad_token"], tokenizer.boundary_name),
        }
        _add_settings(folder / TOKENIZER_SETTINGS, settings)


def _set_direction(model: AnyModel, generation: Any, folder: Path) -> None:
    """So that a model of many languages translates in ours without being told."""
    assert isinstance(model.tokenizer, PretrainedPairTokenizer)
    if codes := model.tokenizer.direction.codes:
        _add_settings(folder / TOKENIZER_SETTINGS, dict(zip(("src_lang", "tgt_lang"), codes, strict=True)))
    if model.tokenizer.target_start:
        generation.forced_bos_token_id = model.tokenizer.target_start[0]


def _add_settings(file: Path, settings: dict[str, Any]) -> None:
    before = json.loads(file.read_bytes()) if file.exists() else {}
    file.write_text(json.dumps(before | settings, indent=2), encoding="utf-8")
