"""Work out what a run is made from: its data, its recipe and its code."""

import json
from importlib.metadata import version
from pathlib import Path

import transformer

from ..corpus.prepared import Prepared
from ..corpus.sources.addresses import public
from ..recipes.recipe import Recipe
from ..workspace.outputs import digest, digest_files, digest_tokenizer
from .tags import Lineage

TRANSFORMER = Path(transformer.__file__).parent
TASKS = Path(__file__).parents[1]
MOST_FOLDERS = 150  # a tag holds 5,000 characters


def lineage_of(recipe: Recipe, data: Prepared, flow_run_id: str) -> Lineage:
    corpus = data.text.facts()
    return Lineage(
        key=digest(corpus["hash"], recipe.method()),
        source=" ".join(map(public, recipe.source)),
        data_hash=corpus["hash"],
        data_characters=corpus["characters"],
        recipe=json.dumps(recipe.as_dict()),
        recipe_hash=digest(recipe.method()),
        direction=recipe.direction,
        folders=" ".join(data.folders[:MOST_FOLDERS]),
        tokenizer_hash=digest_tokenizer(data.tokens),
        parent=data.parent or "",
        code_version=f"{version('hustings')}+{code_hash(TRANSFORMER, TASKS)}",
        prefect_flow_run_id=flow_run_id,
        forgotten=data.forgotten,
    )


def code_hash(*packages: Path) -> str:
    """Names the code that really ran, which a version number or a commit does only if nobody edited it."""
    return digest([digest_files(package, package.rglob("*.py")) for package in packages])[:12]
