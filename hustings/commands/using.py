"""Score a model, and take it elsewhere."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tasks.metrics.wording import describe
from tasks.workspace.console import console, progress_bar
from tasks.workspace.folders import Workspace

from ..options import AsJson, Device, Model, Settings, Source, overrides, print_json, print_scorecard
from .corpus import paths_of, recipe_for
from .translating import load_translator

if TYPE_CHECKING:
    from tasks.recipes.recipe import Recipe
    from transformer.inference.segments import PieceTranslator
    from transformer.language_model import LanguageModel


def evaluate(
    model: Model,
    source: Source,
    /,
    *more: Source,
    device: Device = "auto",
    settings: Settings = (),
    as_json: AsJson = False,
) -> None:
    """Score a model on all of a source."""
    from tasks.tracking.models.loading import is_t5, load_model
    from transformer.language_model import LanguageModel

    recipe = recipe_for([source, *more], overrides(settings) | {"device": device})
    workspace, languages = Workspace.current(), recipe.pairs.languages
    loaded = (
        load_translator(workspace, model, languages, device) if is_t5(model) else load_model(workspace, model, device)
    )
    if isinstance(loaded, LanguageModel):
        metrics, rest = _score_documents(workspace, loaded, recipe)
    else:
        metrics, rest = _score_pairs(workspace, model, loaded, recipe)

    if as_json:
        print_json(metrics | rest)
        return
    size = f"{rest['pairs']:,} pairs" if "pairs" in rest else f"{rest['tokens']:,} tokens"
    print(f"{describe(metrics)} on {size}. {rest['caveat']}".strip())
    print_scorecard(rest.get("scorecard"))


def _score_documents(
    workspace: Workspace, model: LanguageModel, recipe: Recipe
) -> tuple[dict[str, float], dict[str, Any]]:
    from tasks.objectives import LanguageModelling
    from transformer.tokens.steering import Passage

    documents = LanguageModelling(recipe).read(paths_of(workspace, recipe)).documents
    with progress_bar("Evaluating") as show:
        passages = [Passage(each.text, each.speaker, each.year) for each in documents]
        scores = model.score(passages, lambda done: show(done, ""))
    size = {"documents": len(scores.nats), "tokens": int(scores.tokens.sum()), "bytes": int(scores.bytes.sum())}
    return scores.metrics(), {**size, "caveat": model.caveat}


def _score_pairs(
    workspace: Workspace, name: str, model: PieceTranslator, recipe: Recipe
) -> tuple[dict[str, float], dict[str, Any]]:
    from tasks.corpus.ledger import Ledger
    from tasks.corpus.pairs.conversion import read_pairs
    from tasks.objectives.translation import Translation, translated

    source, target = model.languages[::-1] if recipe.pairs.reverse else model.languages
    config, ledger = replace(recipe.pairs, source_language=source, target_language=target), Ledger()
    pairs = list(read_pairs(paths_of(workspace, recipe), config, recipe.reading.encoding, ledger))
    for line in ledger.summary():
        console.print(line.strip())
    with progress_bar("Translating") as show:
        translations = translated(model, pairs, lambda done: show(done, ""))
    evaluation = Translation(recipe).judged(workspace, name, model, pairs, translations)
    return evaluation.metrics, {"pairs": len(pairs), "caveat": "", "scorecard": evaluation.scorecard}


def export(model: Model, folder: Path, /) -> None:
    """Copy a model to a folder, which works as MODEL, and in MLflow, on any machine.

    Args:
        folder: A new or empty folder.
    """
    from tasks.report.page import report_of
    from tasks.tracking.models.damage import export
    from tasks.tracking.models.loading import registered_version

    workspace = Workspace.current()
    version = registered_version(workspace, model)
    report = (lambda: report_of(version)) if version and version.scores else None
    export(workspace, model, folder.expanduser().resolve(), report)
    print(f"Exported {model} to {folder}")
