"""Stage 2: clean, screened and split documents or pairs in data/text."""

from dataclasses import asdict
from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from transformer.errors import require

from .corpus.selection import Selection
from .corpus.text_folder import TextFolder
from .gate.admission import Admission
from .objectives import objective_of
from .orchestration.progress import say
from .workspace.outputs import digest, make_once

VERSION = 4  # raise it when the same source would give another corpus


@task(cache_policy=NO_CACHE)
def convert(admission: Admission, copies: list[Path], force: bool = False) -> tuple[TextFolder, TextFolder | None]:
    """The corpus and the evaluation set. `copies` are those of the source, and then those of the evaluation set."""
    recipe, objective = admission.recipe, objective_of(admission.recipe)
    sources, reserved = copies[: len(recipe.source)], copies[len(recipe.source) :]
    evaluation_set = _evaluation_set(admission, reserved) if reserved else None

    text = None if force else admission.earlier_text(copies)
    if not text:
        champion = admission.champion and admission.champion.lineage.data_hash
        made_with = asdict(recipe.split), recipe.gate.screen, champion, evaluation_set and evaluation_set.path.name
        text = _folder_for(admission, sources, made_with)
    make_once(
        text.path,
        lambda folder: objective.convert(sources, TextFolder(folder), admission.selection(evaluation_set)),
        objective.text_files,
    )
    say(f"Corpus: {text.facts()['summary']}")
    return text, evaluation_set


def _evaluation_set(admission: Admission, copies: list[Path]) -> TextFolder:
    objective, text = objective_of(admission.recipe), _folder_for(admission, copies, "evaluation")

    def fill(folder: Path) -> None:
        corpus = objective.read_whole(copies, Selection(admission.forgotten.fingerprints(objective.UNIT)))
        require(corpus.examples, "All of the evaluation set was forgotten. Change --gate-on.")
        objective.write(corpus, TextFolder(folder))

    make_once(text.path, fill, objective.text_files)
    return text


def _folder_for(admission: Admission, copies: list[Path], made_with: object) -> TextFolder:
    reading = [asdict(admission.recipe.reading), asdict(admission.recipe.pairs)]
    name = digest([copy.parent.name for copy in copies], reading, made_with, admission.forgotten.key, VERSION)
    return TextFolder(admission.workspace.text / name)
