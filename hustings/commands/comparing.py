"""Set two models side by side."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from tasks.workspace.folders import Workspace
from transformer.errors import require

from ..options import AsJson, Device, Model, Settings, overrides, print_json, print_table
from .corpus import paths_of, recipe_for

if TYPE_CHECKING:
    from tasks.corpus.text_folder import TextFolder
    from tasks.gate.head_to_head import Contender, HeadToHead


def compare(
    first: Model,
    second: Model,
    /,
    *source: Annotated[str, Parameter(help="The texts to score. Without any, the later model's test split.")],
    device: Device = "auto",
    settings: Settings = (),
    as_json: AsJson = False,
) -> None:
    """Score two models on the same unseen texts, and show their samples and what differs between them."""
    from tasks.corpus.text_folder import TextFolder
    from tasks.gate.head_to_head import head_to_head
    from tasks.objectives import objective_of
    from tasks.recipes.recipe import direction_of, task_of

    workspace, recipe = Workspace.current(), recipe_for([*source] or ["none"], overrides(settings) | {"device": device})
    paths = paths_of(workspace, recipe) if source else []
    ours, theirs = _contenders(workspace, [first, second], recipe.pairs.languages, device)
    tasks = [task_of(direction_of(_languages(each))) for each in (ours, theirs)]
    require(tasks[0] == tasks[1], f"{first} is {tasks[0]}, and {second} {tasks[1]}. No score compares them.")
    one, other = _languages(ours)[:: -1 if recipe.pairs.reverse else 1]
    recipe = replace(recipe, pairs=replace(recipe.pairs, source_language=one, target_language=other))
    objective = objective_of(recipe, 0 if paths else _affordable_tokens(ours, theirs))

    with TemporaryDirectory() as folder:
        if paths:
            objective.write(objective.read_whole(paths), TextFolder(Path(folder)))
        texts = [TextFolder(Path(folder))] if paths else _own_texts(ours, theirs)
        result = head_to_head(ours, theirs, objective, texts)
    if as_json:
        print_json(_as_dict(result, ours, theirs))
    else:
        _print(result, ours, theirs)


def _contenders(workspace: Workspace, names: list[str], languages: tuple[str, str], device: str) -> list[Contender]:
    """A pretrained translator is loaded last, and translates in the other model's direction."""
    from tasks.gate.head_to_head import Contender
    from tasks.tracking.models.loading import is_pretrained, load_with_exposure, registered_version

    loaded = {}
    for name in sorted(names, key=lambda name: is_pretrained(workspace, name)):
        version = registered_version(workspace, name)
        model = str(version or name)
        loaded[name] = Contender(model, *load_with_exposure(workspace, model, device, languages), version)
        languages = _languages(loaded[name])
    return [loaded[name] for name in names]


def _affordable_tokens(*contenders: Contender) -> int:
    """Of a test split: what a tuned version was itself scored on. 0 is all of it."""
    from tasks.objectives import COMPARED_TOKENS, scored_tokens

    if not any(each.model.pretraining for each in contenders):
        return 0
    return max((scored_tokens(each.version.run) for each in contenders if each.version), default=0) or COMPARED_TOKENS


def _languages(contender: Contender) -> tuple[str, str]:
    return getattr(contender.model, "languages", ("", ""))


def _own_texts(*contenders: Contender) -> Iterator[TextFolder]:
    from tasks.tracking.models.corpora import text_of

    versions = [each.version for each in contenders if each.version and each.version.scores]
    return filter(
        None, (text_of(each.run) for each in sorted(versions, key=lambda each: each.registered, reverse=True))
    )


def _better(result: HeadToHead, ours: Contender, theirs: Contender) -> str | None:
    if result.comparison.is_tie(tolerance=0):
        return None
    return ours.name if result.comparison.deficit < 0 else theirs.name


def _caveat(*contenders: Contender) -> str:
    return " ".join(filter(None, dict.fromkeys(each.model.caveat for each in contenders)))


def _as_dict(result: HeadToHead, ours: Contender, theirs: Contender) -> dict[str, Any]:
    comparison, changes = result.comparison, result.changes
    sides = {"only_first": changes.gained, "only_second": changes.lost, "changed": changes.changed} if changes else {}
    return {
        "models": [ours.name, theirs.name],
        "metric": comparison.metric.key,
        "scores": [comparison.candidate, comparison.rival],
        "difference": comparison.difference,
        "interval": comparison.interval,
        "better": _better(result, ours, theirs),
        "texts": comparison.texts.count,
        "left_out": result.left_out,
        "caveat": _caveat(ours, theirs),
        "samples": [{"input": given, "outputs": outputs} for given, *outputs in result.samples],
        "settings": result.settings,
        "data": {name: {"count": each.count, "names": each.names} for name, each in sides.items()} or None,
    }


def _print(result: HeadToHead, ours: Contender, theirs: Contender) -> None:
    better, changes = _better(result, ours, theirs), result.changes
    print(f"{ours.name} against {theirs.name}: {result.comparison}.")
    print(f"{better} is better." if better else "The difference could be chance.", _caveat(ours, theirs))
    if result.left_out:
        print(f"Left out: {result.left_out:,} that one of them has seen.")
    print()
    print_table([["given", ours.name, theirs.name], *result.samples], wrapped=True)
    print()
    if result.settings:
        print_table([["setting", ours.name, theirs.name], *([name, *both] for name, both in result.settings.items())])
    else:
        print("No setting that is known of both differs.")
    print()
    if not changes:
        print("The corpus of one of them is not known, so the two cannot be compared.")
    elif changes.difference():
        print(f"Beside that of {theirs.name}, the corpus of {ours.name} has {changes.difference()}.")
    else:
        print(f"Their corpora have the same {changes.unit}s.")
