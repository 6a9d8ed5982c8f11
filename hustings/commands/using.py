"""Score a model, and take it elsewhere."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from tasks.metrics.wording import describe
from tasks.workspace.console import console, progress_bar
from tasks.workspace.folders import Workspace

from ..options import AsJson, Device, Model, Settings, Source, overrides, print_json, print_scorecard
from .corpus import paths_of, recipe_for

if TYPE_CHECKING:
    from tasks.recipes.recipe import Recipe
    from tasks.tracking.registry import Version
    from transformer.language_model import LanguageModel
    from transformer.translator import Translator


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
    from tasks.tracking.models.loading import load_model
    from transformer.language_model import LanguageModel

    recipe = recipe_for([source, *more], overrides(settings) | {"device": device})
    workspace = Workspace.current()
    loaded = load_model(workspace, model, device, recipe.pairs.languages)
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
    workspace: Workspace, name: str, model: Translator, recipe: Recipe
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
    return evaluation.metrics, {"pairs": len(pairs), "caveat": model.caveat, "scorecard": evaluation.scorecard}


def export(
    model: Model, folder: Path, /, *, format: Literal["mlflow", "transformers", "gguf", "onnx"] = "mlflow"
) -> None:
    """Write a model to a folder that works on any machine.

    Args:
        folder: A new or empty folder.
        format: mlflow works as MODEL too. transformers is also for vLLM and CTranslate2, gguf is for llama.cpp, and
            onnx for ONNX Runtime.
    """
    from tasks.report.page import report_of
    from tasks.tracking.models import exporting
    from tasks.tracking.models.loading import registered_version

    workspace, target = Workspace.current(), folder.expanduser().resolve()
    version = registered_version(workspace, model)
    model_name, scored = str(version or model), version if version and version.scores else None
    with progress_bar("Exporting", transient=True):
        if format == "mlflow":
            exporting.export(workspace, model_name, target, (lambda: report_of(scored)) if scored else None)
        elif note := exporting.export_as(format, workspace, model_name, target, _about(scored) if scored else ""):
            console.print(note)
    print(f"Exported {model} to {folder}")


def _about(version: Version) -> str:
    """For the model card, which may be published, so it names no source."""
    return f"As {version}, it scored {describe(version.scores)} on its test split. {version.run.state.caveat}".strip()
