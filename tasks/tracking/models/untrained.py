"""A recipe's model before training, to compare with."""

from transformer.errors import require
from transformer.language_model import LanguageModel
from transformer.network.gpt import GPT
from transformer.tokens.fitting import fit_tokenizer
from transformer.tokens.pretrained.texts import pretrained_tokenizer
from transformer.training.sizing import shaped

from ...corpus.sources.packaged import sotu_addresses
from ...recipes.recipe import Recipe
from ...workspace.folders import Workspace


def untrained_model(workspace: Workspace, recipe: Recipe, device: str) -> LanguageModel:
    """Random weights owe nothing to a corpus, so none is downloaded: the vocabulary comes from `sotu`."""
    require(not recipe.direction, f"{recipe.name} is a translator, and --untrained is for language models.")
    if recipe.start_from:
        from .loading import load_model

        parent = load_model(workspace, recipe.start_from, "cpu")
        if isinstance(parent, LanguageModel):
            return parent.untrained(device)
    if recipe.tokenizer.pretrained:
        tokenizer = pretrained_tokenizer(recipe.tokenizer.pretrained)
    else:
        tokenizer = fit_tokenizer((each["transcript"] for each in sotu_addresses()[::8]), recipe.tokenizer)
    network = GPT(shaped(recipe.model, width=128, layers=3, context=128), tokenizer.size)
    return LanguageModel(network, tokenizer).untrained(device)
