"""How often a held-out speech scores better under its true speaker than under a wrong one.

python benchmarks/steering.py MODEL SOURCE
"""

import random
import sys
from pathlib import Path

from tasks.corpus.conversion import build_corpus
from tasks.corpus.splits import TEST, SplitConfig
from tasks.tracking.models.loading import load_model
from tasks.workspace.folders import Workspace
from transformer.tokens.steering import Passage

WRONG_SPEAKERS = 5


def main(reference: str, source: str) -> None:
    model, choose = load_model(Workspace.current(), reference, "auto"), random.Random(0).sample
    speakers = [label for label in model.labels.known if isinstance(label, str)]
    documents = build_corpus([Path(source)], SplitConfig()).documents
    speeches = [each for each in documents if TEST in each.parts and each.speaker in speakers]

    wins = []
    for speech in speeches:
        wrong = choose([name for name in speakers if name != speech.speaker], WRONG_SPEAKERS)
        # No year is given, so that the speaker alone makes the difference.
        true, *others = model.score([Passage(speech.parts[TEST], name) for name in (speech.speaker, *wrong)]).nats
        wins += [true < other for other in others]
    print(f"{len(speeches)} speeches: the true speaker wins {sum(wins)} of {len(wins)} ({sum(wins) / len(wins):.1%})")


if __name__ == "__main__":
    main(*sys.argv[1:])
