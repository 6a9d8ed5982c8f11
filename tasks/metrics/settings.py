"""What a translator's evaluation includes. The docstrings are the help that users see."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class EvaluationConfig:
    """What a translator is scored by, beyond BLEU, chrF and METEOR. It changes no model."""

    baseline: str = ""
    """A pretrained translator to score on the same sentences, such as hf:google-t5/t5-small."""
    bertscore: bool = False
    """Whether to compute BERTScore. It needs the extra `compare`, and downloads a model of up to 700 MB."""
    wordnet: bool = False
    """Whether METEOR counts English synonyms. It needs nltk's WordNet."""
