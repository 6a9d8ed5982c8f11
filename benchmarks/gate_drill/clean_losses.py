"""How much of a clean corpus screening leaves out, where the champion knows only a small part of it."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tasks.corpus.ledger import visible_length
from tasks.corpus.selection import OUTLIER, Selection
from tasks.corpus.splits import TRAIN
from tasks.corpus.text_folder import TextFolder
from tasks.gate.record import Record
from tasks.gate.screening.screen import screen
from tasks.objectives import objective_of
from tasks.recipes.recipe import load_recipe
from tasks.tracking.models.exposure import Exposure

from .first_cases import in_pieces
from .material import Material, Rows


def clean_losses(material: Material) -> Iterator[tuple[str, float]]:
    by_date = sorted(material.whole_speeches, key=lambda each: each["date"])
    corpora = {
        "the speeches, from 150 at random": (material.whole_speeches, 150),
        "the speeches, from the oldest 150": (by_date, 150),
        "the speeches, from the newest 150": (by_date[::-1], 150),
        "Shakespeare in 280 pieces, from the first 50": (in_pieces(material.shakespeare, 4000), 50),
        "Heine in 120 pieces, from the first 40": (in_pieces(material.german, 1500), 40),
        "Multi30k, from 3,000": (material.captions, 3000),
        "Tatoeba's French, from 30,000": (material.tatoeba(), 30_000),
        "Tatoeba's Japanese, from 10,000": (material.tatoeba("enja/jpn-eng.zip", "jpn.txt"), 10_000),
    }
    return ((name, _loss(rows, known)) for name, (rows, known) in corpora.items())


def _loss(rows: Rows, known: int) -> float:
    """As a share of the new text."""
    settings = {"source_language": "en", "target_language": "fr"} if "en" in rows[0] else {}
    objective = objective_of(load_recipe("speeches", Path(), settings))
    with TemporaryDirectory() as folder:
        source, text = Path(folder, "source.json"), TextFolder(Path(folder))
        source.write_text(json.dumps(rows[:known]), encoding="utf-8")
        objective.convert([source], text)
        champion = Record(Exposure(text.fingerprints(TRAIN)), text.contents, text)
        source.write_text(json.dumps(rows), encoding="utf-8")
        corpus = objective.read([source], Selection(screen=partial(screen, champion=champion)))
    new = sum(visible_length(each.get("text") or each["en"] + each["fr"]) for each in rows[known:])
    return sum(drop.characters for drop in corpus.ledger.dropped if drop.reason == OUTLIER) / new
