"""A model-written toy language pair, whose word order differs, that a tiny network learns in seconds."""

import itertools
import random

ANIMALS = {"cat": "chat", "dog": "chien", "horse": "cheval", "bird": "oiseau", "wolf": "loup", "rabbit": "lapin"}
COLOURS = {"red": "rouge", "black": "noir", "white": "blanc", "grey": "gris", "brown": "marron"}
VERBS = {"sees": "voit", "follows": "suit", "likes": "aime", "hears": "écoute"}


def pairs(count, skip=0):
    """Distinct (English, French) pairs."""
    choices = list(itertools.product(COLOURS, ANIMALS, VERBS, COLOURS, ANIMALS))
    random.Random(0).shuffle(choices)
    return [_pair(*each, short=number % 3 == 0) for number, each in enumerate(choices)][skip : skip + count]


def _pair(colour, animal, verb, other_colour, other, short):
    english = f"The {colour} {animal} {verb} the {other_colour} {other}"
    french = f"Le {ANIMALS[animal]} {COLOURS[colour]} {VERBS[verb]} le {ANIMALS[other]} {COLOURS[other_colour]}"
    return (f"{english}.", f"{french}.") if short else (f"{english} today.", f"{french} aujourd'hui.")


def tsv(rows):
    return "".join("\t".join(row) + "\n" for row in rows)
