"""What a model was made from. These tags go on its run and on its version."""

import json
from dataclasses import asdict, dataclass, fields
from importlib.metadata import version
from pathlib import Path
from typing import Self

import transformer

from ..corpus.prepared import Prepared
from ..corpus.sources.addresses import public
from ..recipes.recipe import Recipe
from ..workspace.outputs import digest, digest_files, digest_tokenizer

TRANSFORMER = Path(transformer.__file__).parent
MOST_FOLDERS = 150  # a tag holds 5,000 characters
TASKS = Path(__file__).parents[1]


@dataclass(frozen=True)
class Lineage:
    key: str
    """Runs with one key would repeat each other."""
    source: str
    data_hash: str
    data_characters: str
    recipe: str
    recipe_hash: str
    """Of the settings and the budget."""
    direction: str
    """A translator's, such as "en to fr"."""
    folders: str
    """Those in data/ that it was made from, which `prune` keeps."""
    tokenizer_hash: str
    parent: str
    """The model that it was started from, if any. It is no part of the key."""
    code_version: str
    prefect_flow_run_id: str

    @classmethod
    def of(cls, recipe: Recipe, data: Prepared, flow_run_id: str) -> Self:
        corpus = data.text.facts()
        return cls(
            key=digest(corpus["hash"], recipe.method()),
            source=" ".join(map(public, recipe.source)),
            data_hash=corpus["hash"],
            data_characters=str(corpus["characters"]),
            recipe=json.dumps(recipe.as_dict()),
            recipe_hash=digest(recipe.method()),
            direction=recipe.direction,
            folders=" ".join(data.folders[:MOST_FOLDERS]),
            tokenizer_hash=digest_tokenizer(data.tokens),
            parent=data.parent or "",
            code_version=f"{version('hustings')}+{code_hash(TRANSFORMER, TASKS)}",
            prefect_flow_run_id=flow_run_id,
        )

    @classmethod
    def from_tags(cls, tags: dict[str, str]) -> Self:
        return cls(**{field.name: tags.get(field.name, "") for field in fields(cls)})

    @property
    def task(self) -> str:
        return f"a translator from {self.direction}" if self.direction else "a language model"

    def tags(self) -> dict[str, str]:
        return asdict(self)


def code_hash(*packages: Path) -> str:
    """Names the code that really ran, which a version number or a commit does only if nobody edited it."""
    return digest([digest_files(package, package.rglob("*.py")) for package in packages])[:12]
