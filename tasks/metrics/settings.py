"""What a translator's evaluation includes. The docstrings are the help that users see."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class EvaluationConfig:
    """What a translator is scored by, beyond BLEU, chrF and METEOR. It changes no model."""

    baseline: str = "hf:google-t5/t5-small"
    """A T5 to translate the same sentences, if the extra `compare` is installed. "" has none."""
    bertscore: bool = True
    """Whether to compute BERTScore, if the extra `compare` is installed."""
    wordnet: bool = False
    """Whether METEOR counts English synonyms. It needs nltk's WordNet."""
