"""Turn the benchmarks' corpora into what training needs, with the pipeline's own stages."""

import json
from pathlib import Path

from tasks.corpus.splits import SPLITS
from tasks.corpus.text_folder import TextFolder
from tasks.objectives import objective_of
from tasks.recipes.recipe import load_recipe
from tasks.workspace.outputs import make_once

SOURCES = {
    "shakespeare": "shakespeare/input.txt",
    "speeches": "speeches/miller_center_speeches.tgz",
    "multi30k": "multi30k",
    "heine": "heine",
}


def prepare_all(corpora: Path, work: Path) -> None:
    for name, place in SOURCES.items():
        prepare(name, corpora / place, work / "tokens" / name)
    (work / "corpora.txt").write_text(str(corpora), encoding="utf-8")


def source_of(recipe: str, work: Path) -> Path:
    return Path((work / "corpora.txt").read_text(encoding="utf-8"), SOURCES[recipe])


def prepare(name: str, source: Path, folder: Path) -> None:
    """A token folder, with the recipe's settings and the text as JSON, so that only `transformer` is needed."""
    recipe = load_recipe(name, Path.cwd())

    def fill(partial: Path) -> None:
        objective, text = objective_of(recipe), TextFolder(partial / "text")
        text.path.mkdir()
        objective.convert([source], text)
        objective.tokenize(text, partial, None, None)
        for split in SPLITS:
            (partial / f"{split}.json").write_text(json.dumps(text.rows(split)), encoding="utf-8")
        (partial / "model.json").write_text(json.dumps(vars(recipe.model)), encoding="utf-8")

    make_once(folder, fill)
