"""Have transformers build a repository's model: from safetensors only, and with none of its code."""

from typing import Any

import torch

from ..devices import memory_of
from ..errors import brief, require
from ..hub import WEIGHT_FILES, Repository, files_in, published_weights, quietly
from .network import Base, Shape


def checked_config(repository: Repository) -> Any:
    name, stated = repository.origin.name, repository.config()
    require("quantization_config" not in stated, f"{name} is quantized. Name the model that it was made from.")
    # Either of these would send transformers to files that were not checked.
    is_plain = "transformers_weights" not in stated and not (repository.folder / "adapter_config.json").exists()
    require(is_plain, f"{name} keeps its weights elsewhere than in model.safetensors. Save it again, merged.")
    with quietly(name):
        from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING, AutoConfig

        config = AutoConfig.from_pretrained(repository.folder, trust_remote_code=False)
    config._attn_implementation = None  # it could name a kernel on the hub, which is code
    kinds = MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING if repository.is_translator else MODEL_FOR_CAUSAL_LM_MAPPING
    require(type(config) in kinds, f"{name} is a {config.model_type} model, which neither writes nor translates text.")
    return config


def shape_of(repository: Repository) -> Shape:
    """From a model that is built without weights, so before any are downloaded."""
    config = checked_config(repository)
    with quietly(repository.origin.name), torch.device("meta"):
        return Shape.of(_auto_class(repository).from_config(config, trust_remote_code=False))


def load_base(repository: Repository, is_published: bool, is_tuned: bool = False) -> tuple[Any, Base]:
    """The model in float32, with the hub's weights if they are `is_published`, and otherwise with the folder's."""
    name, config = repository.origin.name, checked_config(repository)
    folder = published_weights(repository.origin) if is_published else repository.folder
    require(
        any(path.suffix == ".safetensors" for path in files_in(folder, WEIGHT_FILES)),
        f"{name} has no model.safetensors, and other formats can run code. Name a revision or a folder that has one.",
    )
    with quietly(name):
        model, report = _auto_class(repository).from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            ignore_mismatched_sizes=True,  # they are refused below, with a better message
            output_loading_info=True,
        )
    # transformers would leave these random.
    lacking = sorted({*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])})
    require(not lacking, f"The weights of {name} do not fit its config.json: see {brief(', '.join(lacking), 80)}.")
    return model.eval().requires_grad_(False), Base(repository.origin, repository.small_files(), is_published, is_tuned)


def load_untuned(repository: Repository, device: str) -> tuple[Any, Base]:
    """A model that would not fit is refused before the download."""
    needed, memory = 4 * shape_of(repository).parameters, min(memory_of("cpu"), memory_of(device))
    require(
        needed < memory,
        f"{repository.origin.name} needs {needed / 1e9:,.1f} GB for its weights, and {device} can load "
        f"{memory / 1e9:,.1f}. Name a model of under {memory / 4e6:,.0f} million parameters.",
    )
    return load_base(repository, is_published=bool(repository.origin.revision))


def _auto_class(repository: Repository) -> Any:
    from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

    return AutoModelForSeq2SeqLM if repository.is_translator else AutoModelForCausalLM
