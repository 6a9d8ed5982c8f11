"""One sentence and its translation."""

from dataclasses import dataclass

from ..contents import name_of
from ..fingerprints import Hashes, sentence_hashes
from ..hashing import pair_digests


@dataclass(frozen=True)
class Pair:
    source: str
    target: str
    split: str = ""
    origin: str = ""

    @property
    def id(self) -> str:
        return pair_digests([self.texts]).hex()

    @property
    def name(self) -> str:
        return name_of("", f"{self.source} → {self.target}")

    @property
    def texts(self) -> tuple[str, str]:
        return self.source, self.target

    @property
    def fingerprint(self) -> Hashes:
        return sentence_hashes([self.texts])[0]
